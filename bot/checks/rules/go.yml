# The fields are described in ../catalogue.py.

- id: go-print
  kind: logging
  severity: low
  message: A `fmt.Print` call is left in, so this output has no level and never reaches the logs.
  suggestion: Use a logger, such as `slog.Info(...)`, or remove the line.
  lesson: Use a logger instead of fmt.Println in application code.
  needs: [fmt.Print]
  rule: {kind: call_expression}
  text: \Afmt\.Print(?:ln|f)?\(
  matching:
    - fmt.Println(user)
    - fmt.Printf("loaded %d\n", count)
  passing:
    - fmt.Fprintln(out, user)
    - slog.Info("loaded", "count", count)

- id: go-swallowed-error
  kind: error-handling
  severity: medium
  message: The error is tested and then dropped, so a failure leaves no trace.
  suggestion: Return, wrap or log the error.
  lesson: Never leave the branch for an error empty; return or log the error.
  needs: ["err != nil"]
  rule:
    kind: block
    follows: {kind: binary_expression, regex: ^err != nil$}
  text: \A\{\s*\}\Z
  matching:
    - |
      if err != nil {
      }
    - if err := sync(); err != nil {}
  passing:
    - |
      if err != nil {
          return err
      }

- id: go-sql-string
  kind: security
  severity: high
  message: A value is formatted into this SQL string, which allows SQL injection.
  suggestion: Put a placeholder in the SQL and pass the value as an argument.
  lesson: Pass values to SQL as bound parameters, never by formatting them into the string.
  needs: [WHERE, where, "SET ", "update ", VALUES, "insert into"]
  rule:
    any:
      - {kind: argument_list, follows: {kind: selector_expression, regex: ^fmt\.Sprintf$}}
      - {kind: binary_expression, not: {inside: {kind: binary_expression}}}
  text: (?x) <SQL> (?:%[sv]|["`]\s*+\+\s*+(?!strconv\.)[a-z])
  matching:
    - query := fmt.Sprintf("SELECT * FROM users WHERE name = '%s'", name)
    - rows, err := db.Query("SELECT * FROM users WHERE id = " + id)
  passing:
    - rows, err := db.Query("SELECT * FROM users WHERE id = $1", id)
    - query := fmt.Sprintf("SELECT * FROM %s WHERE id = $%d", table, index)

- id: go-shell-injection
  kind: security
  severity: high
  message: A command built from a variable is run by the shell, which allows command injection.
  suggestion: Run the program directly, with each argument passed on its own.
  lesson: Run commands from separate arguments, never from a string handed to the shell.
  needs: [exec.Command]
  rule: {kind: call_expression}
  text: |-
    (?x) \Aexec\.Command(?:Context)?\( \s*+ (?:\w+,\s*+)? "(?:[\w/]*/)?(?:ba|z)?sh", \s*+ "-c", \s*+
    (?: [a-z] | "(?:[^"\\]|\\.)*+" \s*+ \+ \s*+ [a-z] )
  matching:
    - out, err := exec.Command("sh", "-c", "tar xf "+name).Output()
    - cmd := exec.CommandContext(ctx, "/bin/bash", "-c", script)
  passing:
    - cmd := exec.Command("tar", "xf", name)
    - cmd := exec.Command("sh", "-c", "make clean")

- id: go-http-timeout
  kind: error-handling
  severity: medium
  message: The default HTTP client has no timeout, so a stalled server blocks this call for ever.
  suggestion: Use an `http.Client` with `Timeout` set, or a request whose context has a deadline.
  lesson: Give every outgoing HTTP call a timeout.
  needs: [http.Get, http.Post, http.Head]
  rule: {kind: selector_expression, inside: {kind: call_expression, field: function}}
  text: \Ahttp\.(?:Get|Post|PostForm|Head)\Z
  matching:
    - resp, err := http.Get(url)
  passing:
    - resp, err := client.Get(url)
    - header := http.Header(values)

- id: go-tls-disabled
  kind: security
  severity: high
  message: Certificate checks are turned off, so anyone on the network can pose as the server.
  suggestion: Leave verification on. For a private CA, set `RootCAs`.
  lesson: Never turn off TLS certificate verification.
  needs: [InsecureSkipVerify]
  rule:
    any: [{kind: keyed_element}, {kind: assignment_statement}]
  text: \A[\w.]*InsecureSkipVerify\s*[:=]\s*true\Z
  matching:
    - |
      config := &tls.Config{
          InsecureSkipVerify: true,
      }
    - config.InsecureSkipVerify = true
  passing:
    - "config := &tls.Config{InsecureSkipVerify: options.Insecure}"
