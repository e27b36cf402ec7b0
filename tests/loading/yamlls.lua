-- Run by neovim.rs, with the server's command and the URL of a schema as arguments. But for `cmd` and
-- `schemas`, the configuration is what nvim-lspconfig gives yamlls.

vim.lsp.config("yamlls", {
  cmd = vim.json.decode(arg[1]),
  filetypes = { "yaml", "yaml.docker-compose", "yaml.gitlab", "yaml.helm-values" },
  root_markers = { ".git" },
  settings = {
    redhat = { telemetry = { enabled = false } },
    yaml = { format = { enable = true }, schemas = { [arg[2]] = "/ci/*.yml" } },
  },
  on_init = function(client)
    client.server_capabilities.documentFormattingProvider = true
  end,
})
vim.lsp.enable("yamlls")

vim.cmd.edit("ci/jobs.yml")
vim.bo.filetype = "yaml.gitlab"
vim.api.nvim_buf_set_lines(0, 0, -1, true, { "jobs:", "      - a:   1" })

local function is_shown()
  local shown = vim.diagnostic.get(0)
  return #shown == 1 and shown[1].message:find("downloaded", 1, true) ~= nil
end
assert(vim.wait(60000, is_shown, 10), vim.inspect(vim.diagnostic.get(0)))

vim.lsp.buf.format({ timeout_ms = 60000, formatting_options = { tabSize = 2, insertSpaces = true } })
local lines = vim.api.nvim_buf_get_lines(0, 0, -1, true)
assert(vim.deep_equal(lines, { "jobs:", "  - a: 1" }), vim.inspect(lines))
