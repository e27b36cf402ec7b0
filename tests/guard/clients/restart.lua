-- Pyright in Neovim, behind `plimsoll guard lsp --restart`. Its arguments are the plimsoll program, and
-- whether diagnostics come by `push` or by `pull`. It writes to the working directory. A failed assertion
-- makes Neovim exit non-zero.

local PATIENCE_MS = 60000

--- What the server and the guard have shown the user, and what Neovim has reported by itself.
---@type string[], string[]
local shown, reported = {}, {}
vim.lsp.handlers["window/showMessage"] = function(_, params)
  table.insert(shown, params.message)
end
vim.api.nvim_echo = function(chunks)
  table.insert(reported, chunks[1][1])
end

---@param what string
---@param is_done fun(): boolean
local function wait(what, is_done)
  assert(vim.wait(PATIENCE_MS, is_done, 5), "gave up waiting for " .. what .. vim.inspect(shown))
end

local server = { "sh", "-c", "echo $$ >server.pid; exec pyright-langserver --stdio" }
local has_exited = false
local config = {
  name = "pyright",
  cmd = vim.list_extend({ arg[1], "guard", "lsp", "--restart", "--max-memory", "400MiB", "--" }, server),
  root_dir = vim.fn.getcwd(),
  -- A restarted server that had lost this setting would report an error here.
  settings = { python = { analysis = { diagnosticSeverityOverrides = { reportUndefinedVariable = "warning" } } } },
  before_init = function(params)
    if arg[2] == "push" then
      params.capabilities.textDocument.diagnostic = nil
    end
  end,
  on_init = function(client)
    -- Pyright can answer a cancelled pull with an empty report, and then call that unchanged.
    client.cancel_request = function() end
  end,
  on_exit = function()
    has_exited = true
  end,
}

--- Opens a buffer that is never saved, so that a server can know its text only through the guard.
---@param name string
---@param lines string[]
---@return integer
local function open(name, lines)
  vim.fn.writefile({}, name)
  local buffer = vim.fn.bufadd(name)
  vim.fn.bufload(buffer)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  vim.bo[buffer].filetype = "python"
  assert(vim.lsp.start(config, { bufnr = buffer }))
  return buffer
end

--- Waits until the buffer's only diagnostic is a warning that `name` is undefined.
---@param buffer integer
---@param name string
local function wait_for_undefined(buffer, name)
  wait("a warning about " .. name, function()
    local all = vim.diagnostic.get(buffer)
    return #all == 1
      and all[1].message:find('"' .. name .. '"') ~= nil
      and all[1].severity == vim.diagnostic.severity.WARN
  end)
end

local first, second = open("first.py", { 'print("🌊", one)' }), open("second.py", { "print(other)" })
wait_for_undefined(first, "one")
wait_for_undefined(second, "other")
local client = vim.lsp.get_clients()[1]

-- Typing goes on through a kill, with a request in flight.
local pid = tonumber(vim.fn.readfile("server.pid")[1])
assert(vim.uv.kill(pid, "sigstop"))
client:request(
  "textDocument/documentSymbol",
  { textDocument = vim.lsp.util.make_text_document_params(first) },
  nil,
  first
)
vim.wait(100)
assert(vim.uv.kill(pid, "sigkill"))
for column = 17, 21 do
  vim.api.nvim_buf_set_text(first, 0, column, 0, column, { "s" })
  vim.wait(200)
end
wait_for_undefined(first, "onesssss")
wait_for_undefined(second, "other")
assert(#shown == 1 and shown[1]:find("restarting.*SIGKILL"), vim.inspect(shown))

-- Pyright needs more than the ceiling for this file, each time that it is given it.
local lines = {}
for line = 1, 300000 do
  lines[line] = ("value_%d = {'a': [1, 2, 3], 'b': (4, 5, 6)}"):format(line)
end
open("huge.py", lines)
wait("the file to be set aside", function()
  return has_exited or shown[#shown]:find("huge.py keeps making the language server fail") ~= nil
end)
assert(shown[2]:find("over the 400 MiB ceiling"), vim.inspect(shown))
vim.api.nvim_buf_set_lines(second, 0, -1, true, { "print(last)" })
wait_for_undefined(second, "last")
wait_for_undefined(first, "onesssss")
assert(not has_exited and #reported == 0, vim.inspect({ shown, reported }))

local count = #shown
client:stop()
wait("the guard to exit", function()
  return has_exited
end)
assert(#shown == count, "an exit after shutdown is no crash")
io.write(table.concat(shown, "\n"), "\n")
