import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from automl_core import Features


@given(st.integers(0, 1000), st.integers(-15, 15))
def test_a_dense_number_is_its_standardised_arcsinh_at_any_size(seed, power):
    rng = np.random.default_rng(seed)
    native = (rng.standard_cauchy((300, 1)) * 10.0**power).astype(np.float32)
    new = np.vstack([native, [[0], [1e30], [-1e30]]], dtype=np.float32)
    X = Features.fit(native).like(new)
    centre, width, _, mean, deviation = X.encoder.scales.astype(float)
    expected = (np.arcsinh((new - centre) / width) - mean) / deviation
    np.testing.assert_allclose(X.dense, expected.clip(-8, 8), atol=1e-5)
