;;; plimsoll-test.el --- What a user does with plimsoll in Emacs  -*- lexical-binding: t -*-

;;; Commentary:

;; tests/e2e/emacs.rs runs these in an empty folder, with the server on PATH.

;;; Code:

(require 'eglot)
(require 'ert)
(require 'plimsoll)

(defconst plimsoll-test--folder (file-name-directory load-file-name))

(defconst plimsoll-test--stray "{\n \"z\": 1,\r \"b\": 2,\n \"c\": \"precious\",\n \"d\":[4]\n}\n"
  "A document with a carriage return that Emacs keeps within its line.")

(defun plimsoll-test--visit (name text body)
  "Write TEXT to the file NAME, and call BODY in its buffer with Eglot on."
  (let ((coding-system-for-write 'utf-8-unix))
    (write-region text nil name))
  (with-current-buffer (find-file-noselect name)
    (setq-local indent-tabs-mode nil tab-width 2)
    (let ((eglot-sync-connect 60))
      (apply #'eglot (eglot--guess-contact)))
    (unwind-protect (funcall body)
      (eglot-shutdown (eglot-current-server) nil 60))))

(defun plimsoll-test--expect-diagnostics (texts)
  "Wait until the server's diagnostics cover just TEXTS in this buffer."
  (eglot--signal-textDocument/didChange)
  (let ((deadline (+ (float-time) 60))
        (covered (lambda ()
                   (mapcar (lambda (it)
                             (buffer-substring-no-properties (flymake-diagnostic-beg it)
                                                             (flymake-diagnostic-end it)))
                           eglot--diagnostics))))
    (while (and (not (equal (funcall covered) texts)) (< (float-time) deadline))
      (accept-process-output nil 0.02))
    (should (equal (funcall covered) texts))))

(ert-deftest plimsoll-formats-a-file-with-a-stray-carriage-return ()
  (plimsoll-test--visit
   "format.json" plimsoll-test--stray
   (lambda ()
     (search-forward "precious")
     (insert " stone")
     (eglot-format-buffer)
     (should (equal (buffer-string)
                    (concat "{\n  \"z\": 1,\n  \"b\": 2,\n  \"c\": \"precious stone\",\n"
                            "  \"d\": [\n    4\n  ]\n}\n"))))))

(ert-deftest plimsoll-formats-a-region-after-a-stray-carriage-return ()
  (plimsoll-test--visit
   "region.json" plimsoll-test--stray
   (lambda ()
     (search-forward "\"d\"")
     (eglot-format (line-beginning-position) (line-end-position))
     (should (string-prefix-p "{\n \"z\": 1,\r \"b\": 2,\n \"c\": \"precious\",\n" (buffer-string)))
     (should (string-match-p "\"d\": \\[\n +4\n *\\]\n}\n\\'" (buffer-string))))))

(ert-deftest plimsoll-sorts-a-file-with-a-stray-carriage-return ()
  (plimsoll-test--visit
   "sort.json" plimsoll-test--stray
   (lambda ()
     (eglot-execute (eglot-current-server) (car (eglot-code-actions 1 1 "source.sort")))
     (should (equal (json-parse-string (buffer-string) :object-type 'plist)
                    '(:b 2 :c "precious" :d [4] :z 1))))))

(ert-deftest plimsoll-diagnostics-follow-edits ()
  (plimsoll-test--visit
   "edits.json" "[\"é🌊\",\r 1,\n\"é🌊\" 22]\n"
   (lambda ()
     (plimsoll-test--expect-diagnostics '("22"))
     (search-forward "\" 22")
     (replace-match "\", 22 333")
     (plimsoll-test--expect-diagnostics '("333")))))

(ert-deftest plimsoll-takes-eglot-s-settings ()
  (let ((eglot-workspace-configuration
         '(:json (:schemas [(:fileMatch ["settings.json"] :schema (:items (:type "string")))]))))
    (plimsoll-test--visit "settings.json" "[\"a\", 22]\n"
                          (lambda () (plimsoll-test--expect-diagnostics '("22"))))))

(ert-deftest plimsoll-tells-dialects-by-name ()
  (pcase-dolist (`(,name ,text ,covered)
                 '(("a.jsonc" "// note\n[1 22]\n" "22")
                   ("a.jsonl" "[1]\n[2]\n[1 22]\n" "22")
                   ("a.cmp.gwdk" "package a\ncomponent A\ntitel\nview {\n<p>a</p>\n}\n" "titel")))
    (plimsoll-test--visit name text
                          (lambda () (plimsoll-test--expect-diagnostics (list covered))))))

(ert-deftest plimsoll-compiles-without-warnings ()
  (require 'bytecomp)
  (defvar byte-compile-error-on-warn)
  (defvar byte-compile-dest-file-function)
  (let ((byte-compile-error-on-warn t)
        (byte-compile-dest-file-function (lambda (_) (expand-file-name "~/compiled.elc"))))
    (dolist (file (directory-files plimsoll-test--folder t "\\.el\\'"))
      (should (byte-compile-file file)))))

;;; plimsoll-test.el ends here
