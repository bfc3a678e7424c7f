import gzip

import pyarrow as pa
import pytest

from automl_core.errors import InputError
from automl_core.table import limits, read_table
from tests.table.files import trained_on


def table(words, rows=30):
    return "age,word\n" + "".join(f"{20 + n},{words[n % len(words)]}\n" for n in range(rows))


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (["男", "女"], "gb18030"),
        (["Москва", "Казань", "Самара"], "cp1251"),
        (["männlich", "weiblich"], "cp1252"),
        (["東京", "大阪"], "shift_jis"),
        (["男", "女"], "utf-16-le"),
    ],
)
def test_a_few_words_under_a_plain_header_show_the_encoding(read, words, encoding):
    assert read(table(words).encode(encoding))["word"].unique().tolist() == words


def test_a_letter_far_down_the_file_decides_the_encoding(read):
    text = "a,b\n" + "1,plain\n" * 30_000 + "2,Zürich café\n"
    for encoding in ("utf-8", "cp1252"):
        assert read(text.encode(encoding))["b"].iloc[-1] == "Zürich café"


@pytest.mark.parametrize("later", ["gb18030", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("word", ["男", "女", "男女"])
def test_one_row_reads_as_it_did_in_training(read, word, later):
    """女 in GB18030 is valid UTF-8, and 男女 in UTF-8 is valid GB18030."""
    known = trained_on(read(table(["男", "女", "男女"]).encode("gb18030"), encoding="gb18030"))
    assert read(table([word], 1).encode(later), trained=known)["word"].tolist() == [word]


def test_known_levels_decide_between_encodings_that_training_never_met(read):
    known = trained_on(read(table(["Müller", "Muñoz"])))
    assert read(table(["Muñoz"], 1).encode("cp1252"), trained=known)["word"].tolist() == ["Muñoz"]


def test_a_new_word_is_read_in_the_encoding_of_training(read):
    known = trained_on(read(table(["да", "нет"]).encode("cp1251")))
    assert read(table(["ж"], 1).encode("cp1251"), trained=known)["word"].tolist() == ["ж"]


def test_a_named_encoding_overrules_the_detector(read):
    assert read(table(["м", "ж"]).encode("koi8-r"), encoding="KOI8-R")["word"][1] == "ж"
    assert read(table(["é"]).encode("utf-8-sig"), encoding="utf8").columns[0] == "age"
    with pytest.raises(InputError, match=r"not all utf-8 text.*--encoding"):
        read(table(["é"]).encode("cp1252"), encoding="utf-8")
    for name in ("klingon", "zlib"):
        with pytest.raises(InputError, match=f"no encoding '{name}'"):
            read(table(["a"]), encoding=name)


def test_compression_is_known_by_the_content(read, tmp_path):
    assert read(pa.compress(b"a,b\n1,2\n", "zstd", asbytes=True)).shape == (1, 2)
    (tmp_path / "plain.csv.gz").write_text("a,b\n1,2\n")
    assert read_table([tmp_path / "plain.csv.gz"]).shape == (1, 2)


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_an_endless_line_is_refused_before_its_end(read, encoding):
    line = gzip.compress(b"a" * (2 * limits.MAX_LINE_LENGTH), 1)
    with pytest.raises(InputError, match="a line of over 20,000,000 characters"):
        read(line + b"damage that is never reached", encoding=encoding)
