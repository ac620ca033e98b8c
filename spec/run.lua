-- busted, in the interpreter that runs this file: Debian's `busted` starts Lua 5.1 first.
table.insert(arg, 1, "--ignore-lua")
require "busted.runner" { standalone = false }
