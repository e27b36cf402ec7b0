;;; plimsoll.el --- Use plimsoll with Eglot  -*- lexical-binding: t -*-

;;; Commentary:

;; Makes plimsoll Eglot's server for JSON, JSONC, JSON Lines and .gwdk.
;; Put this folder on `load-path', (require 'plimsoll), and run M-x eglot.

;;; Code:

(defvar eglot-server-programs)

(define-derived-mode plimsoll-gwdk-mode prog-mode "gwdk"
  "Major mode for GOWDK's .gwdk files.")

(add-to-list 'auto-mode-alist '("\\.gwdk\\'" . plimsoll-gwdk-mode))
;; The server tells these from JSON by their names.
(add-to-list 'auto-mode-alist '("\\.\\(jsonc\\|jsonl\\|ndjson\\)\\'" . js-json-mode))

(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs
               '(((js-json-mode :language-id "json")
                  (json-ts-mode :language-id "json")
                  (plimsoll-gwdk-mode :language-id "gwdk"))
                 "plimsoll" "--stdio")))

(provide 'plimsoll)
;;; plimsoll.el ends here
