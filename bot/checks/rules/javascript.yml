# Also run on TypeScript. The fields are described in ../catalogue.py.

- id: js-eval
  kind: security
  severity: high
  message: "`eval` runs a value as code, so whoever controls that value controls the program."
  suggestion: Parse the value with `JSON.parse`, or look it up in a table.
  lesson: Never pass a variable to eval(); parse the value instead.
  needs: [eval]
  rule:
    any: [{pattern: eval($$$)}, {pattern: window.eval($$$)}]
    has:
      field: arguments
      has:
        nthChild: {position: 1, ofRule: {not: {kind: comment}}}
        not:
          any: [{kind: string}, {kind: template_string, not: {has: {kind: template_substitution}}}]
  matching:
    - const total = eval(formula);
    - eval(`run(${name})`);
  passing:
    - const load = eval("require");
    - await redis.eval(script, 0);
    - // eval(formula)

- id: js-console-log
  kind: logging
  severity: low
  message: "`console.log` is left in, so this output never reaches the logs."
  suggestion: Use the project's logger, or remove the line.
  lesson: Use a logger instead of console.log in application code.
  needs: [console.log]
  rule: {pattern: console.log($$$)}
  matching:
    - console.log("loaded", user);
  passing:
    - logger.info("loaded", user);
    - console.error(error);
    - const hint = "try console.log(x)";

- id: js-swallowed-exception
  kind: error-handling
  severity: medium
  message: This `catch` block is empty, so a failure leaves no trace.
  suggestion: Handle, log or rethrow the error, or say in a comment why it does not matter.
  lesson: Never leave a catch block empty; handle, log or rethrow the error.
  needs: [catch]
  rule: {kind: catch_clause}
  text: \Acatch\s*(?:\([^)]*\))?\s*\{\s*\}\Z
  matching:
    - |
      try {
        sync();
      } catch (error) {
      }
    - try { sync(); } catch {}
  passing:
    - try { sync(); } catch (error) { report(error); }
    - |
      try {
        sync();
      } catch {
        // The next run repeats it.
      }

- id: js-sql-string
  kind: security
  severity: high
  message: A value is spliced into this SQL string, which allows SQL injection.
  suggestion: Put a placeholder in the SQL and pass the value as a parameter.
  lesson: Pass values to SQL as bound parameters, never by splicing them into the string.
  needs: [WHERE, where, "SET ", "update ", VALUES, "insert into"]
  rule:
    any:
      # A tagged template is the direct child of its call, and its tag binds the values.
      - {kind: template_string, has: {kind: template_substitution}, not: {inside: {kind: call_expression}}}
      - {kind: binary_expression, not: {inside: {kind: binary_expression}}}
  text: |-
    (?x) <SQL> (?: \$\{ | ["'] \s*+ \+ \s*+ (?=[a-z_]) )
    (?! [A-Z_]+\} | [\w.]*(?:[eE]scape|[pP]laceholder) | Number\( | parseInt\( )
  matching:
    - await db.query(`SELECT * FROM users WHERE id = ${id}`);
    - const sql = "SELECT * FROM users WHERE name = '" + name + "'";
  passing:
    - await db.query("SELECT * FROM users WHERE id = $1", [id]);
    - await sql`SELECT * FROM users WHERE id = ${id}`;
    - await db.query(`SELECT * FROM ${table} WHERE id = $${index}`, values);
    - await db.query(`SELECT * FROM users WHERE id = ${db.escape(id)}`);

- id: js-shell-injection
  kind: security
  severity: high
  message: A command built from a variable is run by the shell, which allows command injection.
  suggestion: Use `execFile` or `spawn` with an array of arguments.
  lesson: Run commands from an array of arguments, never from a string handed to the shell.
  needs: [exec]
  rule:
    kind: call_expression
    has:
      field: arguments
      has:
        nthChild: 1
        any:
          - {kind: template_string, has: {kind: template_substitution}}
          - {kind: binary_expression, has: {kind: string, stopBy: end}}
  text: \A(?:(?:child_process|childProcess|cp|shell)\.exec|(?:\w+\.)?execSync|exec|execAsync)\(
  matching:
    - exec(`git checkout ${branch}`, done);
    - child_process.execSync("tar xf " + name);
  passing:
    - execFile("git", ["checkout", branch]);
    - execSync("git status");
    - const parts = pattern.exec(`${head}:${tail}`);

- id: js-tls-disabled
  kind: security
  severity: high
  message: Certificate checks are turned off, so anyone on the network can pose as the server.
  suggestion: Leave verification on. For a private CA, pass its certificate as `ca`.
  lesson: Never turn off TLS certificate verification.
  needs: [rejectUnauthorized, NODE_TLS_REJECT_UNAUTHORIZED]
  rule:
    any: [{kind: pair}, {kind: assignment_expression}, {kind: labeled_statement}]
  text: |-
    (?x) \A (?: ["']?rejectUnauthorized["']? \s*:\s* false\b
              | process\.env\W+NODE_TLS_REJECT_UNAUTHORIZED\W*=\s*["']?0 )
  matching:
    - |
      const agent = new https.Agent({
        rejectUnauthorized: false,
      });
    - process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";
  passing:
    - "const agent = new https.Agent({ rejectUnauthorized: true });"

- id: js-async-foreach
  kind: bug
  severity: medium
  message: "`forEach` does not wait for an async callback, so the code moves on and rejections go unhandled."
  suggestion: Use `for...of` with `await`, or `await Promise.all(items.map(...))`.
  lesson: Never pass an async callback to forEach; use for...of or Promise.all.
  needs: [forEach(async]
  rule:
    # Only the method's name, so that an edit inside an old callback is not reported.
    kind: property_identifier
    regex: ^forEach$
    inside:
      kind: member_expression
      precedes: {kind: arguments, regex: ^\(async(?-u:\b)}
  matching:
    - |
      orders.forEach(async (order) => {
        await save(order);
      });
  passing:
    - orders.forEach((order) => total.add(order));
    - orders.forEach(asyncLater);

- id: js-debugger
  kind: unused-code
  severity: low
  message: A `debugger` statement is left in.
  suggestion: Remove the line.
  lesson: Remove debugger statements before merging.
  needs: [debugger]
  rule: {kind: debugger_statement}
  matching:
    - debugger;
  passing:
    - session.debugger.attach();

- id: js-focused-test
  kind: testing
  severity: medium
  message: "`.only` is left in, so the other tests no longer run."
  suggestion: Remove `.only`.
  lesson: Never commit a test marked with .only.
  needs: [.only]
  rule:
    any: [{pattern: it.only}, {pattern: test.only}, {pattern: describe.only}]
    inside: {kind: call_expression, field: function}
  matching:
    - |
      it.only("adds", () => {
        expect(add(1, 2)).toBe(3);
      });
  passing:
    - it("adds", () => {});
    - const first = options.only;
