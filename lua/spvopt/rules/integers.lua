return { { name = "add-zero", "IAdd(x, 0) => x", "ISub(x, 0) => x" } }
