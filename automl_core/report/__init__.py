"""The pages: their content is collected as plain parts, then drawn as HTML or exported."""
