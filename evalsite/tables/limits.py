"""How much one file may hold. docs/limits.md lists these for users."""

MB = 1 << 20
FILE_BYTES = 2048 * MB  # once unpacked
JSON_BYTES = 256 * MB  # a JSON document is parsed whole, unlike JSON Lines
JSON_VALUES = 8_000_000  # in one document: each takes up to 200 bytes, however short it is written
ARCHIVE_BYTES = 1024 * MB  # a bundle, once unpacked
WORKBOOK_BYTES = 128 * MB
WORKBOOK_MEMORY = 1536 * MB
WORKBOOK_SECONDS = 120
LINE_CHARACTERS = 16 * MB
CELL_CHARACTERS = 1_000_000
ROWS = 20_000_000
COLUMNS = 20_000
CELLS = 100_000_000
