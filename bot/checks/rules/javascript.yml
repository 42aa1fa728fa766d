# Also run on TypeScript. The fields are described in ../catalogue.py.

- id: js-eval
  kind: security
  severity: high
  message: "`eval` runs a value as code, so whoever controls that value controls the program."
  suggestion: Parse the value with `JSON.parse`, or look it up in a table.
  lesson: Never pass a variable to eval(); parse the value instead.
  codes: [no-eval, detect-eval-with-expression]
  needs: [eval]
  calls: [eval]
  when: evaluates-a-value
  matching:
    - const total = eval(formula);
    - eval(`run(${name})`);
    - globalThis.eval(formula);
  passing:
    - const load = eval("require");
    - await redis.eval(script, 0);
    - // eval(formula)
    - eval("1 + " + "1");

- id: js-console-log
  kind: logging
  severity: low
  message: "`console.log` is left in, so this output never reaches the logs."
  suggestion: Use the project's logger, or remove the line.
  lesson: Use a logger instead of console.log in application code.
  codes: [no-console]
  needs: [console]
  calls: [console.log]
  matching:
    - console.log("loaded", user);
    - window.console.log(user);
    - console?.log(user);
  passing:
    - logger.info("loaded", user);
    - console.error(error);
    - const hint = "try console.log(x)";
    - this.console.log(user);

- id: js-swallowed-exception
  kind: error-handling
  severity: medium
  message: This `catch` block is empty, so a failure leaves no trace.
  suggestion: Handle, log or rethrow the error, or say in a comment why it does not matter.
  lesson: Never leave a catch block empty; handle, log or rethrow the error.
  codes: [no-empty]
  needs: [catch]
  rule: {kind: catch_clause}
  text: \Acatch\s*(?:\([^)]*\))?\s*\{[\s;]*\}\Z
  unless: \(\s*(?:ignored?|expected)\b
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
    - try { sync(); } catch (ignored) {}

- id: js-sql-string
  kind: security
  severity: high
  message: A value is spliced into this SQL string, which allows SQL injection.
  suggestion: Put a placeholder in the SQL and pass the value as a parameter.
  lesson: Pass values to SQL as bound parameters, never by splicing them into the string.
  needs: [where, "select ", "update ", values, "call ", "exec ", " like ", "= '", "='", "having "]
  when: splices-sql
  rule:
    any:
      # A tagged template is the direct child of its call, and its tag binds the values.
      - {kind: template_string, has: {kind: template_substitution}, not: {inside: {kind: call_expression}}}
      - {kind: binary_expression}
      - {kind: call_expression, has: {field: function, pattern: util.format}}
    not: {inside: {kind: binary_expression, has: {field: operator, regex: '^\+$'}}}
  matching:
    - await db.query(`SELECT * FROM users WHERE id = ${id}`);
    - const sql = "SELECT * FROM users WHERE name = '" + name + "'";
    - db.query(`INSERT INTO scores VALUES (${player}, ${points})`);
    - db.query(`SELECT * FROM users WHERE id = ${req.params.ID}`);
    - db.query("SELECT * FROM users " + `WHERE id = ${id}`);
  passing:
    - await db.query("SELECT * FROM users WHERE id = $1", [id]);
    - await sql`SELECT * FROM users WHERE id = ${id}`;
    - await db.query(`SELECT * FROM ${table} WHERE id = $${index}`, values);
    - await db.query(`SELECT * FROM users WHERE id = ${db.escape(id)}`);
    - |
      const state = "done";
      db.query(`SELECT * FROM jobs WHERE state = '${state}'`);
    - db.query(`INSERT INTO t VALUES (${row.map(() => "?").join()})`, row);

- id: js-shell-injection
  kind: security
  severity: high
  message: A command built from a variable is run by the shell, which allows command injection.
  suggestion: Use `execFile` or `spawn` with an array of arguments.
  lesson: Run commands from an array of arguments, never from a string handed to the shell.
  codes: [detect-child-process]
  needs: [exec, spawn]
  calls: [
    child_process.exec, childProcess.exec, cp.exec, shell.exec, shelljs.exec, exec, execAsync, execPromise,
    "*.execSync", "*.spawn", "*.spawnSync", "*.execFile", "*.execFileSync"]
  when: script-shell
  matching:
    - exec(`git checkout ${branch}`, done);
    - child_process.execSync("tar xf " + name);
    - require("node:child_process").exec(`zip -r out.zip ${folder}`);
    - |
      const { exec: run } = require("child_process");
      run(command);
    - |
      const command = `rm ${name}`;
      exec(command);
    - spawn("sh", ["-c", `rm ${name}`]);
    - |
      spawn("rm", [name], { shell: true });
  passing:
    - execFile("git", ["checkout", branch]);
    - execSync("git status");
    - const parts = pattern.exec(`${head}:${tail}`);
    - |
      const tool = "git";
      execSync(`${tool} status`);
    - exec(`sleep ${Number(seconds)}`);
    - |
      const { exec } = require("./database");
      exec(`PRAGMA ${name}`);

- id: js-tls-disabled
  kind: security
  severity: high
  message: Certificate checks are turned off, so anyone on the network can pose as the server.
  suggestion: Leave verification on. For a private CA, pass its certificate as `ca`.
  lesson: Never turn off TLS certificate verification.
  needs: [rejectUnauthorized, NODE_TLS_REJECT_UNAUTHORIZED, strictSSL]
  rule:
    any: [{kind: pair}, {kind: assignment_expression}, {kind: labeled_statement}]
  text: |-
    (?x) \A [\w.\["']*? (?: (?:rejectUnauthorized|strictSSL) ["'\]]* \s*[:=]\s* false\b
                         | NODE_TLS_REJECT_UNAUTHORIZED ["'\]]* \s*[:=]\s* ["']?0 )
  matching:
    - |
      const agent = new https.Agent({
        rejectUnauthorized: false,
      });
    - process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";
    - https.globalAgent.options.rejectUnauthorized = false;
    - |
      start({ NODE_TLS_REJECT_UNAUTHORIZED: "0" });
  passing:
    - "const agent = new https.Agent({ rejectUnauthorized: true });"

- id: js-async-foreach
  kind: bug
  severity: medium
  message: "`forEach` does not wait for an async callback, so the code moves on and rejections go unhandled."
  suggestion: Use `for...of` with `await`, or `await Promise.all(items.map(...))`.
  lesson: Never pass an async callback to forEach; use for...of or Promise.all.
  codes: [no-misused-promises]
  needs: [forEach]
  rule:
    # Only the method's name, so that an edit inside an old callback is not reported.
    kind: property_identifier
    regex: ^forEach$
    inside:
      kind: member_expression
      precedes: {kind: arguments, regex: '(?-u)^\(\s*async\b'}
  matching:
    - |
      orders.forEach(async (order) => {
        await save(order);
      });
    - |
      orders.forEach(
        async (order) => save(order),
      );
  passing:
    - orders.forEach((order) => total.add(order));
    - orders.forEach(asyncLater);

- id: js-debugger
  kind: unused-code
  severity: low
  message: A `debugger` statement is left in.
  suggestion: Remove the line.
  lesson: Remove debugger statements before merging.
  codes: [no-debugger]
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
  codes: [no-focused-tests, no-focused-test, no-exclusive-tests, no-only-tests]
  needs: [.only, fit(, fdescribe(]
  rule:
    any:
      - kind: member_expression
        has: {field: property, regex: ^only$}
        inside: {kind: call_expression, field: function, stopBy: {not: {kind: member_expression}}}
      - kind: identifier
        regex: ^f(it|describe)$
        precedes: {kind: arguments, has: {nthChild: 1, kind: string}, regex: =>|function}
  text: \A(?:(?:it|test|describe|context|suite|specify)(?:\s*\.\w+)*\s*\.only|fit|fdescribe)\Z
  matching:
    - |
      it.only("adds", () => {
        expect(add(1, 2)).toBe(3);
      });
    - test.describe.only("basket", () => {});
    - it.only.each([1, 2])("holds %i", (n) => {});
    - fit("adds", () => {});
  passing:
    - it("adds", () => {});
    - const first = options.only;
    - it.each([3])("holds %i", (n) => {});
    - fit(points);
    - query.only("name");
