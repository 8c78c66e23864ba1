"""What reading has to say. `{at}` names the site where each has a file of its own, and is otherwise empty."""

from engine.findings import Message, Weight

FILE_MISNAMED = Message("file-misnamed", "“{file}” is wrongly named: it is in {format} format, and was read as such.")
ENCODING_ASSUMED = Message("encoding-assumed", "“{file}” does not state its encoding, and was read as {encoding}.")
SHEET_ASSUMED = Message("sheet-assumed", "“{file}” has {sheets} sheets, of which “{sheet}” was read.")
MERGED_CELLS = Message(
    "merged-cells", "In “{file}”, cells merged down a column gave their value to each of their rows ({cells})."
)
NESTED_COLUMNS = Message(
    "nested-columns", "“{file}”: lists and matrices cannot be variables, and were left out: {columns}.", Weight.WARNING
)
CATALOGUE_UNREAD = Message(
    "catalogue-unread",
    "The catalogue “{file}” could not be read ({error}), so {variables} show codes in place of any labels.",
    Weight.WARNING,
)

ROWS_ABOVE = Message(
    "rows-above", "In “{file}”, the names were taken from row {row}, and what is above it was left out."
)
ROW_NAMES = Message("row-names", "In “{file}”, the first column has no heading, and was taken to name the rows.")
LABEL_ROW = Message(
    "label-row", "In “{file}”, row {row} was read as labels or units, not as a person's data.", Weight.WARNING
)
HEADER_REPEATED = Message("header-repeated", "In “{file}”, the names are repeated in row {rows}, left out.")
SHORT_ROWS = Message(
    "short-rows",
    "In “{file}”, cells are lacking in {rows}, the first being row {row}. "
    "They were taken to be the last cells, and are missing.",
    Weight.WARNING,
)
LAST_ROW_CHOSEN = Message("rows-below", "In “{file}”, what follows row {row} was left out, as chosen.")
NOTES_BELOW = Message(
    "rows-below", "In “{file}”, notes or totals below the table were left out: {rows} from row {row}.", Weight.WARNING
)

REPLACED = Message("replaced", "In {variable}{at}, “{old}” was read as {new} ({rows}).")
UNIT_DROPPED = Message("unit-dropped", "Every value of {variable}{at} carries “{unit}”; the numbers alone were read.")
MIXED_DECIMALS = Message("mixed-decimals", "{variable}{at} has both decimal points and decimal commas; both were read.")
CENTURY = Message("century", "The years in {variable}{at} have two digits, and were read as {first} to {last}.")
COMPACT_DATES = Message("compact-dates", "The numbers in {variable}{at} were read as dates: year, month, day.")
SPELLINGS_MERGED = Message("spellings-merged", "Spellings in {variable} were merged: {merges}.")
LEVEL_UNUSED = Message("level-unused", "No row of {variable} has the level {levels}.")
LIKELY_MISSING_CODE = Message(
    "likely-missing-code",
    "{variable} holds {codes} in {rows}, which may mean “missing”. As it stands, each counts as a real value.",
    Weight.WARNING,
)

NAMES_MATCHED = Message("names-matched", "“{name}” and “{first}”, in different files, were taken to be one variable.")
NO_SHARED_COLUMNS = Message(
    "no-shared-columns", "The file of “{site}” shares no column's name with the others.", Weight.WARNING
)
FILES_MATCHED = Message("files-matched", "{variable} was joined across the files by its {by}.")
LEVELS_ABSENT = Message("levels-absent", "Some levels of {variable} never occur at {sites}: {codings}.", Weight.WARNING)
UNITS_DIFFER = Message(
    "units-differ", "The median of {variable} is {medians}. Check that the files use one unit.", Weight.WARNING
)
