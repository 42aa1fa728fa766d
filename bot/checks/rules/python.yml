# The fields are described in ../catalogue.py.

- id: python-eval
  kind: security
  severity: high
  message: "`eval` runs a value as code, so whoever controls that value controls the process."
  suggestion: Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.
  lesson: Never pass a variable to eval(); parse the value instead.
  needs: [eval]
  rule:
    pattern: eval($$$)
    has: &first-argument-is-not-a-literal
      field: arguments
      has:
        nthChild: {position: 1, ofRule: {not: {kind: comment}}}
        not: {kind: string, not: {has: {kind: interpolation}}}
  matching:
    - total = eval(formula)
    - eval(f"{left} + {right}", scope)
    - |
      if eval(rule):
          run()
  passing:
    - total = eval("1 + 1")
    - total = ast.literal_eval(formula)
    - model.eval()
    - frame.eval(expression)
    - 'note = "never eval(formula)"  # nor eval(this)'

- id: python-exec
  kind: security
  severity: high
  message: "`exec` runs a value as code, so whoever controls that value controls the process."
  suggestion: Call a function chosen from a table, or load the module with `importlib`.
  lesson: Never pass a variable to exec(); call a known function instead.
  needs: ["exec("]
  rule:
    pattern: exec($$$)
    has: *first-argument-is-not-a-literal
  matching:
    - exec(source, scope)
  passing:
    - exec("import this")
    - session.exec(statement)

- id: python-print
  kind: logging
  severity: low
  message: "`print()` is left in, so this output has no level and never reaches the logs."
  suggestion: Use a logger, such as `logger.info(...)`, or remove the line.
  lesson: Use a logger instead of print() in application code.
  needs: [print]
  whole: true
  rule:
    pattern: print($$$)
    not:
      inside: {kind: if_statement, stopBy: end, has: {field: condition, pattern: __name__ == $_}}
  unless: \bfile\s*=
  matching:
    - print("loading", user_id)
    - print(f"saved {order.id}")
  passing:
    - logger.info("loading %s", user_id)
    - print(report, file=out)
    - console.print(table)
    - |
      if __name__ == "__main__":
          print(main())

- id: python-swallowed-exception
  kind: error-handling
  severity: medium
  message: Every exception is caught and dropped here, so a failure leaves no trace.
  suggestion: Catch only the exception that you expect, and log or re-raise the rest.
  lesson: Never swallow every exception; catch a specific one, or log it.
  needs: [except]
  rule: {kind: except_clause}
  text: \Aexcept(?:\s+\(?(?:Base)?Exception\)?(?:\s+as\s+\w+)?)?\s*:\s*(?:pass|\.\.\.|continue)\s*\Z
  matching:
    - |
      try:
          sync()
      except Exception:
          pass
    - |
      try:
          sync()
      except:
          pass
  passing:
    - |
      try:
          sync()
      except FileNotFoundError:
          pass
    - |
      try:
          sync()
      except Exception:
          logger.exception("sync failed")
    - |
      try:
          sync()
      except Exception:
          # The next run repeats it.
          pass

- id: python-sql-string
  kind: security
  severity: high
  message: A value is formatted into this SQL string, which allows SQL injection.
  suggestion: Put a placeholder in the SQL and pass the value as a parameter.
  lesson: Pass values to SQL as bound parameters, never by formatting them into the string.
  needs: [WHERE, where, Where, "SET ", "update ", VALUES, "insert into"]
  rule:
    any:
      - {kind: string, has: {kind: interpolation}, not: {inside: {kind: concatenated_string}}}
      - {kind: concatenated_string, has: {kind: string, has: {kind: interpolation}}}
      - {kind: binary_operator, not: {inside: {kind: binary_operator}}}
      - kind: call
        has: {field: function, kind: attribute, has: {field: attribute, pattern: format}}
  text: |-
    (?x) <SQL> (?:
        \{ (?! \{ | [A-Z_]+\} | int\( | len\( | \w*(?:param|placeholder) )
      | ["'] \s*+ \+ \s*+ [a-z_]
      | (?<![^'"]%)%(?:\(\w+\))?s (?= (?>(?s:.*?)["')]\s*+%\s) )
    )
  matching:
    - query = f"SELECT * FROM users WHERE name = '{name}'"
    - cursor.execute(f"DELETE FROM carts WHERE id = {cart_id}")
    - cursor.execute("SELECT id FROM users WHERE email = '" + email + "'")
    - cursor.execute("UPDATE users SET name = '%s'" % name)
    - cursor.execute("select * from users where id = {}".format(user_id))
    - db.execute(f"INSERT INTO notes (id, body) VALUES (1, '{body}')")
    - |
      rows = db.execute(
          "SELECT * FROM users "
          f"WHERE name LIKE '%{term}%'"
      )
  passing:
    - cursor.execute("SELECT * FROM users WHERE name = %s", (name,))
    - cursor.execute(f"SELECT * FROM {table} WHERE id = %s", (user_id,))
    - cursor.execute(f"SELECT * FROM users WHERE id IN ({marks})", ids)
    - cursor.execute(f"SELECT * FROM jobs WHERE tries < {MAX_TRIES}")
    - label = f"Select a file from {folder}"

- id: python-shell-injection
  kind: security
  severity: high
  message: A command built from a variable is run by the shell, which allows command injection.
  suggestion: Call `subprocess.run` with a list of arguments and without `shell=True`.
  lesson: Run commands from a list of arguments, never from a string handed to the shell.
  needs: [shell, os.system, os.popen, getoutput]
  rule:
    kind: call
    all:
      - any:
          - pattern: os.system($$$)
          - pattern: os.popen($$$)
          - pattern: subprocess.getoutput($$$)
          - pattern: subprocess.$_($$$)
            has: {field: arguments, has: {pattern: {context: f(shell=True), selector: keyword_argument}}}
      - has: *first-argument-is-not-a-literal
  unless: \bquote\(|shlex\.join\(|\A[\w.]+\(\s*(?:[A-Z_]+\s*[,)]|["']cls["'] if)
  matching:
    - os.system("tar xf " + name)
    - subprocess.run(f"git checkout {branch}", shell=True)
    - subprocess.check_output(command, text=True, shell=True)
  passing:
    - subprocess.run(["git", "checkout", branch])
    - subprocess.run("make clean", shell=True)
    - os.system(f"tar xf {shlex.quote(name)}")

- id: python-http-timeout
  kind: error-handling
  severity: medium
  message: This HTTP call has no timeout, so a stalled server blocks it for ever.
  suggestion: Pass a timeout, such as `timeout=10`.
  lesson: Give every outgoing HTTP call a timeout.
  needs: [requests., urlopen]
  whole: true
  rule:
    any:
      - pattern: requests.$_($$$)
      - pattern: urllib.request.urlopen($_)
      - pattern: urlopen($_)
    not: {has: {field: arguments, has: {kind: dictionary_splat}}}
  text: \A(?:requests\.(?:get|post|put|patch|delete|head|options|request)|[\w.]*urlopen)\(
  unless: \btimeout\s*=|\Arequests\.get\(\s*\w*(?:id|key)\b
  matching:
    - reply = requests.get(url)
    - |
      reply = requests.post(
          url,
          json=payload,
      )
    - page = urllib.request.urlopen(url)
  passing:
    - reply = requests.get(url, timeout=10)
    - reply = requests.post(url, **options)
    - session = requests.Session()
    - pending = requests.get(request_id)

- id: python-tls-disabled
  kind: security
  severity: high
  message: Certificate checks are turned off, so anyone on the network can pose as the server.
  suggestion: Leave verification on. For a private CA, pass the path of its bundle.
  lesson: Never turn off TLS certificate verification.
  needs: [verify, _create_unverified_context]
  rule:
    any:
      - pattern: ssl._create_unverified_context
      - pattern: $_.verify_mode = ssl.CERT_NONE
      - pattern: session.verify = False
      - pattern: {context: f(verify=False), selector: keyword_argument}
        # `_` is the name given to a call that begins above the hunk.
        inside:
          inside:
            has:
              field: function
              regex: (?-u)^(requests|httpx)\.|(^|\.)(get|post|put|patch|delete|head|request|client)$|Client$|^_$
  matching:
    - reply = requests.get(url, timeout=5, verify=False)
    - client = httpx.Client(verify=False)
    - context = ssl._create_unverified_context()
  passing:
    - reply = requests.get(url, timeout=5, verify=bundle)
    - archive.extract(name, verify=False)

- id: python-unsafe-yaml
  kind: security
  severity: high
  message: This YAML loader can build any Python object, so a crafted document runs code.
  suggestion: Use `yaml.safe_load`.
  lesson: Load YAML with yaml.safe_load.
  needs: [yaml.load, yaml.unsafe_load]
  rule: {pattern: yaml.$_($$$)}
  text: \Ayaml\.(?:unsafe_load|load(?:_all)?\((?s:.*)(?:yaml\.C?|=C?|Unsafe)Loader\s*,?\s*\)\Z)
  matching:
    - config = yaml.load(text, Loader=yaml.Loader)
    - config = yaml.unsafe_load(text)
  passing:
    - config = yaml.safe_load(text)
    - config = yaml.load(text, Loader=yaml.SafeLoader)

- id: python-mutable-default
  kind: bug
  severity: medium
  message: This default is created once, so every call shares it and sees the changes of earlier calls.
  suggestion: Default to `None` and create the value inside the function.
  lesson: Never use a list, dict or set as a default argument.
  needs: ["=[]", "={}", "= []", "= {}", "set()"]
  rule:
    any: [{kind: default_parameter}, {kind: typed_default_parameter}]
  text: =\s*(?:\[\]|\{\}|set\(\))\Z
  unless: ':\s*(?:\w+\.)?(?:Sequence|Mapping|Iterable|Collection|Annotated)\b'
  matching:
    - |
      def add(item, items=[]):
          items.append(item)
    - |
      def tag(name, seen: dict[str, int] = {}):
          seen[name] = 1
  passing:
    - |
      def add(item, items=None):
          items = []
    - basket = Basket(items=[])

- id: python-breakpoint
  kind: bug
  severity: medium
  message: A debugger call is left in, and will stop the process when this line runs.
  suggestion: Remove the line.
  lesson: Remove breakpoint() and set_trace() calls before merging.
  needs: [breakpoint(), set_trace()]
  rule:
    any: [{pattern: breakpoint()}, {pattern: pdb.set_trace()}, {pattern: ipdb.set_trace()}]
  matching:
    - breakpoint()
    - import pdb; pdb.set_trace()
  passing:
    - layout.breakpoint()

- id: python-none-comparison
  kind: simplify
  severity: low
  message: "`None` is compared with `==` or `!=`, where `is` says it more plainly."
  suggestion: Write `is None` or `is not None`.
  lesson: Compare with None using `is` and `is not`.
  needs: ["== None", "!= None"]
  rule:
    any: [{pattern: $_ == None}, {pattern: $_ != None}]
    # Query builders overload `==`, but their expressions are never conditions.
    inside:
      any: [{kind: if_statement}, {kind: elif_clause}, {kind: while_statement}, {kind: boolean_operator}]
  matching:
    - |
      if user == None:
          return
  passing:
    - |
      if user is None:
          return
    - rows = query.filter(User.left_at == None)

- id: python-empty-f-string
  kind: formatting
  severity: low
  message: This f-string has no placeholders.
  suggestion: Drop the `f` prefix.
  lesson: Use an f-string only when it has a placeholder.
  needs: ['f"', "f'"]
  whole: true
  rule:
    kind: string
    not: {any: [{has: {kind: interpolation}}, {inside: {kind: concatenated_string}}]}
  text: \Af["'][^{}]*\Z
  matching:
    - title = f"Orders"
  passing:
    - title = f"Orders of {name}"
    - title = "Shelf"
