-- What a user does with plimsoll in Neovim. tests/e2e/neovim.rs runs each scenario by name, in an
-- empty folder, with the server on PATH. A failed assertion makes Neovim exit non-zero.

local PATIENCE_MS = 60000

local function equal(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect({ actual = actual, expected = expected }):sub(1, 2000))
end

local function wait(what, is_done)
  assert(vim.wait(PATIENCE_MS, is_done, 10), "gave up waiting for " .. what)
end

--- Writes a file and edits it. Returns the client that attaches.
local function open(name, text, command)
  local file = assert(io.open(name, "wb"))
  file:write(text)
  file:close()
  vim.lsp.enable("plimsoll")
  vim.cmd((command or "edit") .. " " .. name)
  wait("the server to attach to " .. name, function()
    return #vim.lsp.get_clients({ bufnr = 0 }) == 1
  end)
  return vim.lsp.get_clients({ bufnr = 0 })[1]
end

--- Waits until the buffer's diagnostics are these, each a line, a byte column and a code.
local function expect_diagnostics(expected)
  local function shown()
    return vim.tbl_map(function(it)
      return { it.lnum, it.col, it.code }
    end, vim.diagnostic.get(0))
  end
  vim.wait(PATIENCE_MS, function()
    return vim.deep_equal(shown(), expected)
  end, 10)
  equal(shown(), expected)
end

local function ask(client, method)
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  local reply = assert(client:request_sync(method, params, PATIENCE_MS, 0))
  equal(reply.err, nil)
  return reply.result
end

local function saved()
  vim.cmd("silent write")
  return vim.fn.readblob(vim.api.nvim_buf_get_name(0))
end

local function format_and_save()
  vim.bo.expandtab, vim.bo.shiftwidth = true, 2
  vim.lsp.buf.format({ timeout_ms = PATIENCE_MS })
  return saved()
end

local scenarios = {}

function scenarios.diagnostics_follow_edits()
  open("a.json", '{\n  "é🌊": 1 "b": 2\n}\n')
  expect_diagnostics({ { 1, 14, 514 } })
  vim.api.nvim_buf_set_text(0, 1, 13, 1, 13, { "," })
  expect_diagnostics({})
  vim.api.nvim_buf_set_lines(0, 1, 1, true, { "  // note" })
  expect_diagnostics({ { 1, 2, 521 } })
end

function scenarios.diagnostics_follow_the_schema()
  vim.fn.writefile({ '{"properties": {"a": {"enum": [2]}}}' }, "schema.json")
  open("a.json", '{"$schema": "schema.json",\n"a": 1,\n"b": 1}\n')
  expect_diagnostics({ { 1, 5, 1 } })
  vim.fn.writefile({ '{"properties": {"b": {"enum": [2, 3]}}}' }, "schema.json")
  expect_diagnostics({ { 2, 5, 1 } })
end

function scenarios.settings_are_asked_for()
  local client = open("a.json", "// note\n[1 2]\n")
  expect_diagnostics({ { 0, 0, 521 }, { 1, 3, 514 } })
  client.settings = { json = { validate = { comments = "ignore" } } }
  client:notify("workspace/didChangeConfiguration", { settings = vim.NIL })
  expect_diagnostics({ { 1, 3, 514 } })
end

function scenarios.outline()
  local symbols = ask(open("a.json", '{"ship": {"keel": 1}, "port": []}\n'), "textDocument/documentSymbol")
  equal({ symbols[1].name, symbols[1].children[1].name, symbols[2].name }, { "ship", "keel", "port" })
end

function scenarios.format()
  open("a.jsonc", '{"a":[1.0,2],// why\n"b":{}}\n')
  equal(format_and_save(), '{\n  "a": [\n    1.0,\n    2\n  ], // why\n  "b": {}\n}\n')
end

function scenarios.sort_keys()
  open("a.json", '{\n  "b": 1,\n  "a": 2\n}\n')
  vim.lsp.buf.code_action({ apply = true, context = { only = { "source.sort" }, diagnostics = {} } })
  wait("the edit", function()
    return vim.bo.modified
  end)
  equal(saved(), '{\n  "a": 2,\n  "b": 1\n}\n')
end

function scenarios.file_types()
  local types = { json = "json", jsonc = "jsonc", jsonl = "jsonl", ndjson = "jsonl", gwdk = "gwdk" }
  for extension, filetype in pairs(types) do
    open("a." .. extension, "\n")
    equal(vim.bo.filetype, filetype)
  end
end

function scenarios.json_lines()
  open("a.ndjson", '{"a":1}\n{"a":2}\n[1 2]\n')
  expect_diagnostics({ { 2, 3, 514 } })
  vim.api.nvim_buf_set_lines(0, 2, 3, true, { "[1,2]" })
  equal(#vim.split(format_and_save(), "\n", { trimempty = true }), 3)
end

function scenarios.invalid_utf8()
  open("a.json", '["caf\233 \255" 1,\n2]\n', "edit ++enc=utf-8 ++bad=keep")
  expect_diagnostics({ { 0, 10, 514 } })
  vim.api.nvim_buf_set_text(0, 0, 9, 0, 10, { "," })
  expect_diagnostics({})
  vim.bo.readonly = false
  equal(format_and_save(), '[\n  "caf\233 \255",\n  1,\n  2\n]\n')
end

function scenarios.stray_carriage_return()
  open("a.json", '[\n  1,\r  2,\n  "abc",\n  5 6\n]\n')
  expect_diagnostics({ { 3, 4, 514 } })
  vim.api.nvim_buf_set_text(0, 3, 3, 3, 4, { "," })
  equal(format_and_save(), '[\n  1,\n  2,\n  "abc",\n  5,\n  6\n]\n')
end

function scenarios.over_the_limit()
  vim.lsp.config("plimsoll", { cmd = { "plimsoll", "--stdio", "--max-document-bytes", "1KiB" } })
  local text = "[" .. ("1,"):rep(1000) .. "1]\n"
  local client = open("orders.json", text)
  wait("the message", function()
    return vim.fn.execute("messages"):match("orders%.json is 2 KiB.*%-%-max%-document%-bytes") ~= nil
  end)
  equal(format_and_save(), text)
  equal(open("small.json", "[1 2]\n").id, client.id)
  expect_diagnostics({ { 0, 3, 514 } })
end

function scenarios.large_minified_file()
  local count = 100000
  open("a.json", "[" .. ('{"id":12345,"tags":["keel","bow"]},'):rep(count) .. "0]\n")
  local record = '  {\n    "id": 12345,\n    "tags": [\n      "keel",\n      "bow"\n    ]\n  },\n'
  equal(format_and_save(), "[\n" .. record:rep(count) .. "  0\n]\n")
  vim.api.nvim_buf_set_lines(0, -3, -2, true, { "  0 1" })
  expect_diagnostics({ { count * 7 + 1, 4, 514 } })
end

function scenarios.gwdk_application()
  equal(vim.system({ "cp", "-R", vim.env.APPLICATION .. "/.", "." }):wait().code, 0)
  local name = "pages/harvest.page.gwdk"
  local text = vim.fn.readblob(name)
  local client = open(name, (text:gsub("    <Tally />", "<Scale />")))
  expect_diagnostics({ { 37, 1, "unknown_gowdk_component" } })

  -- Neovim says nothing of a file that another program writes.
  vim.fn.writefile({ "package pages", "component Scale", "view {", "  <p>kg</p>", "}" }, "pages/scale.cmp.gwdk")
  expect_diagnostics({})
  equal(format_and_save(), (text:gsub("<Tally />", "<Scale />")))
  wait("the semantic tokens", function()
    return vim.tbl_get(vim.lsp.semantic_tokens.get_at_pos(0, 37, 6) or {}, 1, "type") == "class"
  end)

  vim.fn.search("^layout \\zsbarn")
  vim.lsp.buf.rename("shed")
  wait("the layout's file to move", function()
    return vim.uv.fs_stat("pages/shed.layout.gwdk") ~= nil
  end)
  equal(vim.api.nvim_get_current_line(), "layout shed")
  expect_diagnostics({})

  vim.fn.search("^act \\zsRecord")
  vim.lsp.buf.definition()
  wait("the jump to the handler", function()
    return vim.startswith(vim.api.nvim_get_current_line(), "func Record(")
  end)
  equal(client:is_stopped(), false)
end

scenarios[arg[1]]()
