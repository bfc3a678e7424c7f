"""`report.html`: its content is collected as plain parts, then drawn as a page or exported."""
