# The fields are described in ../catalogue.py.

- id: java-print
  kind: logging
  severity: low
  message: "`System.out` printing is left in, so this output has no level and never reaches the logs."
  suggestion: Use a logger, such as `log.info(...)`, or remove the line.
  lesson: Use a logger instead of System.out.println in application code.
  needs: [System.out.print]
  rule: {kind: method_invocation}
  text: \ASystem\.out\.print(?:ln|f)?\(
  matching:
    - System.out.println("loaded " + user);
  passing:
    - log.info("loaded {}", user);

- id: java-swallowed-exception
  kind: error-handling
  severity: medium
  message: This `catch` block is empty, so a failure leaves no trace.
  suggestion: Handle, log or rethrow the exception, or say in a comment why it does not matter.
  lesson: Never leave a catch block empty; handle, log or rethrow the exception.
  needs: [catch]
  rule: {kind: catch_clause}
  text: \Acatch\s*\([^)]*\)\s*\{\s*\}\Z
  unless: \b(?:ignored?|expected|unused|_)\s*\)
  matching:
    - |
      try {
          sync();
      } catch (IOException e) {
      }
  passing:
    - try { sync(); } catch (IOException e) { throw new UncheckedIOException(e); }
    - try { sync(); } catch (IOException ignored) {}

- id: java-sql-string
  kind: security
  severity: high
  message: A value is concatenated into this SQL string, which allows SQL injection.
  suggestion: Use a `PreparedStatement` with a `?` for the value.
  lesson: Pass values to SQL as bound parameters, never by concatenating them into the string.
  needs: [WHERE, where, "SET ", "update ", VALUES, "insert into"]
  rule:
    any:
      - {kind: binary_expression, not: {inside: {kind: binary_expression}}}
      - {kind: argument_list, follows: {kind: identifier, regex: ^format$}}
  text: (?x) <SQL> (?:%s|"\s*+\+\s*+[a-z])
  matching:
    - ResultSet rows = statement.executeQuery("SELECT * FROM users WHERE name = '" + name + "'");
    - String sql = String.format("DELETE FROM carts WHERE id = %s", id);
  passing:
    - PreparedStatement query = db.prepareStatement("SELECT * FROM " + TABLE + " WHERE name = ?");
    - String sql = "SELECT * FROM jobs WHERE tries < " + MAX_TRIES;

- id: java-shell-injection
  kind: security
  severity: high
  message: A command line is built from a variable, which allows command injection.
  suggestion: Use `ProcessBuilder` with the program and each argument passed on its own.
  lesson: Run commands from separate arguments, never from a concatenated string.
  needs: [getRuntime(), ProcessBuilder]
  rule:
    any:
      - {kind: method_invocation, has: {field: name, regex: ^exec$}}
      - kind: object_creation_expression
  text: |-
    (?x) \A (?: Runtime\.getRuntime\(\)\s*+\.exec\( \s*+ "(?:[^"\\]|\\.)*+" \s*+ \+ \s*+ [a-z]
              | new\ ProcessBuilder\( \s*+ "(?:[\w/]*/)?(?:ba)?sh", \s*+ "-c", \s*+
                (?:"(?:[^"\\]|\\.)*+" \s*+ \+ \s*+)? [a-z] )
  matching:
    - Process process = Runtime.getRuntime().exec("tar xf " + name);
    - new ProcessBuilder("sh", "-c", command).start();
  passing:
    - new ProcessBuilder("tar", "xf", name).start();
    - new ProcessBuilder(arguments).start();
    - Runtime.getRuntime().exec(new String[] {"tar", "xf", name});

- id: java-tls-disabled
  kind: security
  severity: high
  message: Host names are not checked against the certificate, so any server can pose as this one.
  suggestion: Keep the default hostname verifier. For a private CA, load it into a trust store.
  lesson: Never turn off TLS certificate or hostname verification.
  needs: [ostnameVerifier]
  rule:
    kind: argument_list
    follows: {kind: identifier, regex: "ostnameVerifier$"}
  text: \A\(\s*(?:\([^)]*\)\s*->\s*true\s*\)|(?:new\s+)?NoopHostnameVerifier\b|[\w.]*ALLOW_ALL_)
  matching:
    - connection.setHostnameVerifier((host, session) -> true);
    - builder.setSSLHostnameVerifier(NoopHostnameVerifier.INSTANCE);
  passing:
    - connection.setHostnameVerifier(new DefaultHostnameVerifier());

- id: java-string-identity
  kind: bug
  severity: medium
  message: "`==` compares strings by identity, so equal text can still compare as different."
  suggestion: Use `equals`, with the literal first.
  lesson: Compare strings with equals(), never with == or !=.
  needs: ['== "', '!= "', '" ==', '" !=']
  rule:
    kind: binary_expression
    all:
      - has: {kind: string_literal}
      - has: {field: operator, regex: "^[!=]=$"}
  matching:
    - boolean open = status == "open";
  passing:
    - boolean open = "open".equals(status);
    - String label = "is " + (status == null);
