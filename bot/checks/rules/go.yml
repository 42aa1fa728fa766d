# The fields are described in ../catalogue.py.

- id: go-print
  kind: logging
  severity: low
  message: A `fmt.Print` call is left in, so this output has no level and never reaches the logs.
  suggestion: Use a logger, such as `slog.Info(...)`, or remove the line.
  lesson: Use a logger instead of fmt.Println in application code.
  codes: [forbidigo]
  needs: [Print]
  calls: [fmt.Print, fmt.Println, fmt.Printf]
  when: is-outside-an-example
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
  codes: [staticcheck, SA9003, revive, errcheck]
  needs: ["!= nil", "nil !="]
  rule:
    kind: block
    follows: {kind: binary_expression, regex: '(?-u)^(\w*[eE]rr\w* != nil|nil != \w*[eE]rr\w*)$'}
    not: {precedes: {regex: ^else$}}
  text: \A\{\s*\}\Z
  matching:
    - |
      if err != nil {
      }
    - if err := sync(); err != nil {}
    - |
      if closeErr != nil {
      }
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
  codes: [gosec, G201, G202]
  needs: [where, "select ", "update ", values, "call ", "exec ", " like ", "= '", "='", "having "]
  when: splices-sql
  rule:
    any:
      - {kind: call_expression, has: {field: function, regex: ^fmt\.Sprintf$}}
      - {kind: binary_expression}
    not: {inside: {kind: binary_expression}}
  matching:
    - query := fmt.Sprintf("SELECT * FROM users WHERE name = '%s'", name)
    - rows, err := db.Query("SELECT * FROM users WHERE id = " + id)
    - db.Exec(fmt.Sprintf("INSERT INTO scores VALUES (%d, %v)", id, name))
    - db.Query("SELECT id FROM jobs WHERE owner = '" + user.ID + "'")
  passing:
    - rows, err := db.Query("SELECT * FROM users WHERE id = $1", id)
    - query := fmt.Sprintf("SELECT * FROM %s WHERE id = $%d", table, index)
    - |
      const done = "done"
      db.Query("SELECT id FROM jobs WHERE state = '" + done + "'")
    - db.Query("SELECT id FROM jobs WHERE owner = " + pq.QuoteLiteral(owner))

- id: go-shell-injection
  kind: security
  severity: high
  message: A command built from a variable is run by the shell, which allows command injection.
  suggestion: Run the program directly, with each argument passed on its own.
  lesson: Run commands from separate arguments, never from a string handed to the shell.
  codes: [gosec, G204]
  needs: [exec]
  calls: [exec.Command, exec.CommandContext, os/exec.Command, os/exec.CommandContext]
  when: starts-a-shell
  matching:
    - out, err := exec.Command("sh", "-c", "tar xf "+name).Output()
    - cmd := exec.CommandContext(ctx, "/bin/bash", "-c", script)
    - cmd := exec.CommandContext(r.Context(), "bash", "-lc", fmt.Sprintf("rm %s", name))
  passing:
    - cmd := exec.Command("tar", "xf", name)
    - cmd := exec.Command("sh", "-c", "make clean")
    - |
      const script = "make clean"
      cmd := exec.Command("sh", "-c", script)
    - cmd := exec.Command("sh", "-c", fmt.Sprintf("sleep %d", seconds))

- id: go-http-timeout
  kind: error-handling
  severity: medium
  message: The default HTTP client has no timeout, so a stalled server blocks this call for ever.
  suggestion: Use an `http.Client` with `Timeout` set, or a request whose context has a deadline.
  lesson: Give every outgoing HTTP call a timeout.
  codes: [noctx, gosec, G107]
  needs: [http.Get, http.Post, http.Head, http.DefaultClient]
  rule: {kind: selector_expression, inside: {kind: call_expression, field: function}}
  text: \Ahttp\.(?:DefaultClient\.)?(?:Get|Post|PostForm|Head)\Z
  matching:
    - resp, err := http.Get(url)
    - resp, err := http.DefaultClient.Get(url)
  passing:
    - resp, err := client.Get(url)
    - header := http.Header(values)

- id: go-tls-disabled
  kind: security
  severity: high
  message: Certificate checks are turned off, so anyone on the network can pose as the server.
  suggestion: Leave verification on. For a private CA, set `RootCAs`.
  lesson: Never turn off TLS certificate verification.
  codes: [gosec, G402]
  needs: [InsecureSkipVerify]
  rule:
    any: [{kind: keyed_element}, {kind: assignment_statement}]
    # These callbacks replace the default verification, which has to be off for them.
    not: {inside: {has: {kind: keyed_element, regex: ^Verify(Connection|PeerCertificate)}}}
  text: \A(?:[\w.()*]*\.)?InsecureSkipVerify\s*[:=]\s*true\Z
  matching:
    - |
      config := &tls.Config{
          InsecureSkipVerify: true,
      }
    - config.InsecureSkipVerify = true
    - transport.(*http.Transport).TLSClientConfig.InsecureSkipVerify = true
  passing:
    - "config := &tls.Config{InsecureSkipVerify: options.Insecure}"
    - |
      config := &tls.Config{InsecureSkipVerify: true, VerifyConnection: pinned}
