# The fields are described in ../catalogue.py.

- id: java-print
  kind: logging
  severity: low
  message: "`System.out` printing is left in, so this output has no level and never reaches the logs."
  suggestion: Use a logger, such as `log.info(...)`, or remove the line.
  lesson: Use a logger instead of System.out.println in application code.
  needs: [System.out]
  calls: [
    System.out.print, System.out.println, System.out.printf, System.out.format, java.lang.System.out.println]
  rule: {kind: method_reference, regex: '^System\.out::print'}
  matching:
    - System.out.println("loaded " + user);
    - System.out.format("loaded %d", count);
    - users.forEach(System.out::println);
  passing:
    - log.info("loaded {}", user);
    - PrintStream target = System.out;

- id: java-swallowed-exception
  kind: error-handling
  severity: medium
  message: This `catch` block is empty, so a failure leaves no trace.
  suggestion: Handle, log or rethrow the exception, or say in a comment why it does not matter.
  lesson: Never leave a catch block empty; handle, log or rethrow the exception.
  needs: [catch]
  rule: {kind: catch_clause}
  text: \Acatch\s*\([^)]*\)\s*\{[\s;]*\}\Z
  unless: \b(?:(?:ignore|expected|unused)\w*|_)\s*\)
  matching:
    - |
      try {
          sync();
      } catch (IOException e) {
      }
  passing:
    - try { sync(); } catch (IOException e) { throw new UncheckedIOException(e); }
    - try { sync(); } catch (IOException ignored) {}
    - try { sync(); } catch (IOException ignoredError) {}

- id: java-sql-string
  kind: security
  severity: high
  message: A value is concatenated into this SQL string, which allows SQL injection.
  suggestion: Use a `PreparedStatement` with a `?` for the value.
  lesson: Pass values to SQL as bound parameters, never by concatenating them into the string.
  needs: [where, "select ", "update ", values, "call ", "exec ", " like ", "= '", "='", "having "]
  when: splices-sql
  rule:
    any:
      - {kind: binary_expression}
      - {kind: method_invocation, has: {field: name, regex: ^(format|formatted|append)$}}
    not:
      inside:
        any: [{kind: binary_expression}, {kind: method_invocation, has: {field: name, regex: ^append$}}]
  matching:
    - ResultSet rows = statement.executeQuery("SELECT * FROM users WHERE name = '" + name + "'");
    - String sql = String.format("DELETE FROM carts WHERE id = %s", id);
    - run("SELECT id FROM tickets WHERE owner = '%s'".formatted(owner));
    - sql.append("SELECT id FROM t WHERE owner = '").append(owner).append("'");
  passing:
    - PreparedStatement query = db.prepareStatement("SELECT * FROM " + TABLE + " WHERE name = ?");
    - String sql = "SELECT * FROM jobs WHERE tries < " + MAX_TRIES;
    - run("SELECT id FROM badges WHERE label = " + s.enquoteLiteral(label));
    - |
      long id = next();
      run("SELECT * FROM t WHERE id = " + id);
    - |
      final String done = "done";
      run("SELECT * FROM t WHERE state = '" + done + "'");

- id: java-shell-injection
  kind: security
  severity: high
  message: A command line is built from a variable, which allows command injection.
  suggestion: Use `ProcessBuilder` with the program and each argument passed on its own.
  lesson: Run commands from separate arguments, never from a concatenated string.
  needs: [Runtime, ProcessBuilder, ".command("]
  calls: ["*.exec", "*.ProcessBuilder", "*.command"]
  when: java-shell
  matching:
    - Process process = Runtime.getRuntime().exec("tar xf " + name);
    - new ProcessBuilder("sh", "-c", command).start();
    - Runtime.getRuntime().exec(String.format("tar xf %s", name));
    - |
      Runtime shell = Runtime.getRuntime();
      shell.exec(new String[] {"sh", "-c", command});
    - builder.command("cmd.exe", "/c", "dir " + name);
  passing:
    - new ProcessBuilder("tar", "xf", name).start();
    - new ProcessBuilder(arguments).start();
    - Runtime.getRuntime().exec(new String[] {"tar", "xf", name});
    - Runtime.getRuntime().exec("tar xf " + ARCHIVE);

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
  text: |-
    (?x) \A\(\s* (?: \([^)]*\)\s*->\s* (?:true|\{\s*return\s+true;\s*\}) \s*\)
                  | new\s+HostnameVerifier\(\)\s*\{[^{}]*\{\s*return\s+true;\s*\}
                  | (?:new\s+)?(?:Noop|AllowAll)HostnameVerifier\b | [\w.]*ALLOW_ALL_ )
  matching:
    - connection.setHostnameVerifier((host, session) -> true);
    - builder.setSSLHostnameVerifier(NoopHostnameVerifier.INSTANCE);
    - connection.setHostnameVerifier((host, session) -> { return true; });
  passing:
    - connection.setHostnameVerifier(new DefaultHostnameVerifier());

- id: java-string-identity
  kind: bug
  severity: medium
  message: "`==` compares strings by identity, so equal text can still compare as different."
  suggestion: Use `equals`, with the literal first.
  lesson: Compare strings with equals(), never with == or !=.
  needs: ["==", "!="]
  rule:
    kind: binary_expression
    all:
      - has: {kind: string_literal}
      - has: {field: operator, regex: "^[!=]=$"}
    not: {has: {kind: method_invocation, has: {field: name, regex: ^intern$}}}
  matching:
    - boolean open = status == "open";
    - boolean open = status=="open";
  passing:
    - boolean open = "open".equals(status);
    - String label = "is " + (status == null);
    - boolean open = status.intern() == "open";
