std = "lua54"
max_line_length = false -- StyLua breaks the lines that can be broken.
exclude_files = { "build/" }
files["spec/"] = { std = "+busted" }
files["lua/spvopt/meta/"] = { unused = false, unused_args = false } -- Declarations for editors.
