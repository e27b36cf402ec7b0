-- Run by neovim.rs, with the server's command and the URL of a schema as arguments.

vim.lsp.config("jsonls", {
  cmd = vim.json.decode(arg[1]),
  filetypes = { "json", "jsonc" },
  init_options = { provideFormatter = true },
  root_markers = { ".git" },
  settings = {
    json = {
      schemas = {
        { name = "package.json", description = "NPM", fileMatch = { "package.json" }, url = arg[2] },
        { fileMatch = { "doc.json" }, url = "./schema.json" },
      },
      validate = { enable = true },
    },
  },
})
vim.lsp.enable("jsonls")

local function edit(name)
  vim.cmd.split(name)
  return vim.api.nvim_get_current_buf()
end

local function expect(buffer, key)
  local function is_shown()
    local shown = vim.diagnostic.get(buffer)
    return #shown == 1 and shown[1].message:find(key, 1, true) ~= nil
  end
  assert(vim.wait(60000, is_shown, 10), key .. " is not in " .. vim.inspect(vim.diagnostic.get(buffer)))
end

local function needs(key)
  return { vim.json.encode({ required = { key } }) }
end

expect(edit("package.json"), "downloaded")
local doc = edit("doc.json")
expect(doc, "first")

vim.fn.writefile(needs("on-disk"), "schema.json")
expect(doc, "on-disk")

local schema = edit("schema.json")
vim.api.nvim_buf_set_lines(schema, 0, -1, true, needs("edited"))
expect(doc, "edited")

vim.api.nvim_buf_set_lines(schema, 0, -1, true, needs("saved"))
vim.cmd("silent write | bwipeout")
expect(doc, "saved")
