-- The file types that plimsoll serves. Neovim itself does not know .ndjson or .gwdk.

vim.filetype.add({
  extension = {
    jsonc = "jsonc",
    jsonl = "jsonl",
    ndjson = "jsonl",
    jsonlines = "jsonl",
    ldjson = "jsonl",
    gwdk = "gwdk",
  },
})
