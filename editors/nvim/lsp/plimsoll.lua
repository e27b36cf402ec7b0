-- plimsoll for Neovim 0.11 and later. Put the folder above this one on the runtime path, and call
-- vim.lsp.enable("plimsoll"). To change a limit:
--
--   vim.lsp.config("plimsoll", { cmd = { "plimsoll", "--stdio", "--max-document-bytes", "256MiB" } })

---@type vim.lsp.Config
return {
  cmd = { "plimsoll", "--stdio" },
  filetypes = {
    "json",
    "jsonc",
    "jsonl",
    "yaml",
    "yaml.docker-compose",
    "yaml.gitlab",
    "yaml.helm-values",
    "gwdk",
  },
  root_markers = { "gowdk.config.go", ".git" },
  commands = {
    -- After a key is completed, list its values.
    ["editor.action.triggerSuggest"] = function()
      vim.lsp.completion.get()
    end,
  },
}
