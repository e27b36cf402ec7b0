-- VS Code's JSON server in Neovim, with and without the guard. Its arguments are the plimsoll program
-- and the server's command. A failed assertion makes Neovim exit non-zero.

local PATIENCE_MS = 60000
local plimsoll, server = arg[1], vim.list_slice(arg, 2)

local shown = {}
vim.lsp.handlers["window/showMessage"] = function(_, params)
  table.insert(shown, params.message)
end

local function wait(what, is_done)
  assert(vim.wait(PATIENCE_MS, is_done, 10), "gave up waiting for " .. what)
end

local function guarded(...)
  return vim.list_extend(vim.list_extend({ plimsoll, "guard", "lsp", ... }, { "--" }), server)
end

--- Edits a new buffer with a server of its own. Returns the client, and a table for its exit code.
local function start(command, text)
  vim.cmd("silent! %bwipeout! | edit a.json")
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { text })
  local ended = {}
  local client = vim.lsp.get_client_by_id(assert(vim.lsp.start({
    cmd = command,
    -- With no protocols of its own, the server cannot fetch a schema.
    init_options = { provideFormatter = true, handledSchemaProtocols = {} },
    on_exit = function(code)
      ended.code = code
    end,
  })))
  wait("the server to start", function()
    return client.initialized or ended.code
  end)
  return client, ended
end

local function ask(client, method)
  local params = vim.lsp.util.make_formatting_params()
  return assert(client:request_sync("textDocument/" .. method, params, PATIENCE_MS, 0))
end

local function stop(client, ended)
  client:stop()
  wait("the server to exit", function()
    return ended.code
  end)
  return ended.code
end

local function session(command)
  local client, ended = start(command, '{"é🌊": [1 2], "b": {"c": null}}')
  wait("a diagnostic", function()
    return #vim.diagnostic.get(0) == 1
  end)
  local fault = vim.diagnostic.get(0)[1]
  vim.api.nvim_buf_set_text(0, 0, fault.col, 0, fault.col, { "," })
  wait("it to clear", function()
    return #vim.diagnostic.get(0) == 0
  end)
  vim.lsp.buf.format({ timeout_ms = PATIENCE_MS })
  local text = vim.api.nvim_buf_get_lines(0, 0, -1, true)
  return { fault.col, fault.message, text, ask(client, "documentSymbol").result, stop(client, ended) }
end

local direct = session(server)
assert(#direct[3] > 1 and #direct[4] == 2, vim.inspect(direct))
for _, command in ipairs({ guarded(), guarded("--strict") }) do
  local seen = session(command)
  assert(vim.deep_equal(seen, direct), vim.inspect({ seen, direct }))
end

-- Typing takes a document over its budget, and reopening it with less brings it back.
local client, ended = start(guarded("--max-document-bytes", "17"), '["🌊🌊",  1]')
assert(ask(client, "formatting").result, "a document at the limit is served")
for _ = 1, 2 do
  vim.api.nvim_buf_set_text(0, 0, 13, 0, 13, { "2" })
  assert(ask(client, "formatting").err.data.code == "lsp_document_too_large", "one over it is not")
end
wait("the warning", function()
  return #shown > 0
end)
assert(#shown == 1 and shown[1]:find("a.json is 18 bytes", 1, true), vim.inspect(shown))
vim.api.nvim_buf_set_lines(0, 0, -1, true, { "[1,2]" })
vim.lsp.buf_detach_client(0, client.id)
vim.lsp.buf_attach_client(0, client.id)
assert(#ask(client, "formatting").result > 0, "the reopened document is served")
assert(stop(client, ended) == 0, "the server's status is passed on")

-- The server needs far more than this for a document of 10 MB.
local _, over = start(guarded("--max-memory", "200MiB"), "[" .. string.rep('{"a":[1]},', 1e6) .. "1]")
wait("the ceiling to be told", function()
  return over.code and #shown == 2
end)
assert(over.code == 3 and shown[2]:find("over the 200 MiB ceiling", 1, true), vim.inspect(shown))
