Content-Length: 252

{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"processId":null,"rootUri":null,"capabilities":{"workspace":{"diagnostics":{"refreshSupport":true}},"textDocument":{"diagnostic":{},"documentSymbol":{"hierarchicalDocumentSymbolSupport":true}}}}}
Content-Length: 53

{"jsonrpc":"2.0","method":"initialized","params":{}}
Content-Length: 199

{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{"textDocument":{"uri":"file:///project/ship.json","languageId":"json","version":1,"text":"{\"name\":\"Endeavour\" \"crew\":[94,\"é\"]}"}}}
Content-Length: 122

{"jsonrpc":"2.0","id":2,"method":"textDocument/diagnostic","params":{"textDocument":{"uri":"file:///project/ship.json"}}}
Content-Length: 234

{"jsonrpc":"2.0","method":"textDocument/didChange","params":{"textDocument":{"uri":"file:///project/ship.json","version":2},"contentChanges":[{"range":{"start":{"line":0,"character":19},"end":{"line":0,"character":19}},"text":","}]}}
Content-Length: 122

{"jsonrpc":"2.0","id":3,"method":"textDocument/diagnostic","params":{"textDocument":{"uri":"file:///project/ship.json"}}}
Content-Length: 154

{"jsonrpc":"2.0","id":4,"method":"textDocument/hover","params":{"textDocument":{"uri":"file:///project/ship.json"},"position":{"line":0,"character":23}}}
Content-Length: 166

{"jsonrpc":"2.0","id":5,"method":"textDocument/formatting","params":{"textDocument":{"uri":"file:///project/ship.json"},"options":{"tabSize":2,"insertSpaces":true}}}
Content-Length: 45

{"jsonrpc":"2.0","id":6,"method":"shutdown"}
Content-Length: 34

{"jsonrpc":"2.0","method":"exit"}
