# The fields are described in ../catalogue.py.

- id: python-eval
  kind: security
  severity: high
  message: "`eval` runs a value as code, so whoever controls that value controls the process."
  suggestion: Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.
  lesson: Never pass a variable to eval(); parse the value instead.
  codes: [S307, B307, PGH001, W0123, eval-used]
  needs: [eval]
  calls: [eval]
  when: evaluates-a-value
  matching:
    - total = eval(formula)
    - eval(f"{left} + {right}", scope)
    - |
      if eval(rule):
          run()
    - total = builtins.eval(formula)
  passing:
    - total = eval("1 + 1")
    - total = ast.literal_eval(formula)
    - model.eval()
    - frame.eval(expression)
    - 'note = "never eval(formula)"  # nor eval(this)'
    - total = eval("1 + " "1")
    - total = eval("2 * " + str_of.FACTOR)
    - |
      from numexpr import eval
      total = eval(formula)

- id: python-exec
  kind: security
  severity: high
  message: "`exec` runs a value as code, so whoever controls that value controls the process."
  suggestion: Call a function chosen from a table, or load the module with `importlib`.
  lesson: Never pass a variable to exec(); call a known function instead.
  codes: [S102, B102, W0122, exec-used]
  needs: [exec]
  calls: [exec]
  when: evaluates-a-value
  matching:
    - exec(source, scope)
    - exec (source)
  passing:
    - exec("import this")
    - session.exec(statement)
    - |
      def run():
          CODE = "import this"
          exec(CODE)

- id: python-print
  kind: logging
  severity: low
  message: "`print()` is left in, so this output has no level and never reaches the logs."
  suggestion: Use a logger, such as `logger.info(...)`, or remove the line.
  lesson: Use a logger instead of print() in application code.
  codes: [T201, T001]
  needs: [print]
  whole: true
  calls: [print]
  when: prints-to-the-console
  matching:
    - print("loading", user_id)
    - print(f"saved {order.id}")
    - print(f"file={name}")
    - |
      # Says who.
      print(user)
  passing:
    - logger.info("loading %s", user_id)
    - print(report, file=out)
    - console.print(table)
    - |
      if __name__ == "__main__":
          print(main())
    - |
      from rich import print
      print(table)
    - |
      if "__main__" == __name__:
          print(main())

- id: python-swallowed-exception
  kind: error-handling
  severity: medium
  message: Every exception is caught and dropped here, so a failure leaves no trace.
  suggestion: Catch only the exception that you expect, and log or re-raise the rest.
  lesson: Never swallow every exception; catch a specific one, or log it.
  codes: [S110, S112, B110, B112, E722, BLE001, SIM105, W0702, W0718, bare-except, broad-except]
  needs: [except]
  rule: {kind: except_clause}
  text: |-
    (?x) \A except \*? (?: [\s(] (?:[\w.,\s(]*[\s,(])? (?:Base)?Exception\b [\w.,\s)]* )?
    \s*+ : \s*+ (?:pass|\.\.\.|continue) \s*+ \Z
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
    - |
      try:
          sync()
      except (OSError, Exception) as error:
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
    - |
      try:
          sync()
      except (OSError, HTTPException):
          pass

- id: python-sql-string
  kind: security
  severity: high
  message: A value is formatted into this SQL string, which allows SQL injection.
  suggestion: Put a placeholder in the SQL and pass the value as a parameter.
  lesson: Pass values to SQL as bound parameters, never by formatting them into the string.
  codes: [S608, B608]
  needs: [where, "select ", "update ", values, "call ", "exec ", " like ", "= '", "='", "having "]
  when: splices-sql
  rule:
    any:
      - {kind: string, has: {kind: interpolation}}
      - {kind: concatenated_string, has: {kind: string, has: {kind: interpolation}}}
      - {kind: binary_operator}
      - kind: call
        has: {field: function, kind: attribute, has: {field: attribute, pattern: format}}
    not: {inside: {any: [{kind: concatenated_string}, {kind: binary_operator}]}}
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
    - db.execute("INSERT INTO scores VALUES(%s)" % points)
    - db.execute(f"INSERT INTO scores (player, points) VALUES ({player}, {points})")
    - db.execute(f"SELECT refresh_totals('{region}')")
    - db.execute(f"CALL archive({year})")
    - sql += f" AND owner = '{owner}'"
    - db.execute("DELETE FROM t WHERE a = {a}".format(a=name))
    - db.execute(f"SELECT * FROM t WHERE day BETWEEN {start} AND {end}")
    - |
      def find(name):
          template = "SELECT * FROM t WHERE a = %s"
          db.execute(template % name)
    - |
      def find(name):
          if not name:
              name = "all"
          db.execute(f"SELECT * FROM t WHERE a = {name}")
  passing:
    - cursor.execute("SELECT * FROM users WHERE name = %s", (name,))
    - cursor.execute(f"SELECT * FROM {table} WHERE id = %s", (user_id,))
    - cursor.execute(f"SELECT * FROM users WHERE id IN ({marks})", ids)
    - cursor.execute(f"SELECT * FROM jobs WHERE tries < {MAX_TRIES}")
    - label = f"Select a file from {folder}"
    - db.execute(t"SELECT id FROM guests WHERE email = {email}")
    - db.execute("SELECT * FROM t WHERE id = %d" % number)
    - db.execute("SELECT * FROM %s WHERE id = %%s" % table, [key])
    - db.execute("SELECT * FROM t WHERE tries < {}".format(MAX_TRIES))
    - db.execute(f"INSERT INTO t VALUES ({', '.join('?' * len(row))})", row)
    - db.execute(f"INSERT INTO t ({columns}) VALUES ({slots})", row)
    - db.execute(f"SELECT max({column}) FROM t")
    - logger.debug(f"SELECT * FROM t WHERE id = {key}")
    - label = f"Select a row from the list where size > {size}"
    - |
      def done():
          state = "done"
          db.execute(f"SELECT * FROM t WHERE state = '{state}'")

- id: python-shell-injection
  kind: security
  severity: high
  message: A command built from a variable is run by the shell, which allows command injection.
  suggestion: Call `subprocess.run` with a list of arguments and without `shell=True`.
  lesson: Run commands from a list of arguments, never from a string handed to the shell.
  codes: [S602, S604, S605, B602, B604, B605]
  needs: [shell, system, popen, getoutput, getstatusoutput, 'sh"', "sh'"]
  calls: [
    os.system, os.popen, asyncio.create_subprocess_shell, subprocess.getoutput, subprocess.getstatusoutput,
    subprocess.run, subprocess.call, subprocess.check_call, subprocess.check_output, subprocess.Popen, Popen,
    check_output, check_call]
  when: python-shell
  matching:
    - os.system("tar xf " + name)
    - subprocess.run(f"git checkout {branch}", shell=True)
    - subprocess.check_output(command, text=True, shell=True)
    - |
      from subprocess import run
      run(command, shell=True)
    - |
      import subprocess as sp
      sp.call(args=command, shell=True)
    - subprocess.run(["bash", "-c", f"rm {name}"])
    - os.system(f"cp {shlex.quote(source)} {target}")
  passing:
    - subprocess.run(["git", "checkout", branch])
    - subprocess.run("make clean", shell=True)
    - os.system(f"tar xf {shlex.quote(name)}")
    - os.system("cls" if windows else "clear")
    - subprocess.run("make " + "clean", shell=True)
    - subprocess.run(["sh", "-c", 'rm "$1"', "sh", name])
    - name = platform.system()

- id: python-http-timeout
  kind: error-handling
  severity: medium
  message: This HTTP call has no timeout, so a stalled server blocks it for ever.
  suggestion: Pass a timeout, such as `timeout=10`.
  lesson: Give every outgoing HTTP call a timeout.
  codes: [S113, B113, W3101, missing-timeout]
  needs: [requests, urlopen, httpx]
  whole: true
  calls: [
    "*.get", "*.post", "*.put", "*.patch", "*.delete", "*.head", "*.options", "*.request",
    urllib.request.urlopen, request.urlopen, urlopen, httpx.Client, httpx.AsyncClient]
  when: has-no-timeout
  matching:
    - reply = requests.get(url)
    - |
      reply = requests.post(
          url,
          json=payload,
      )
    - page = urllib.request.urlopen(url)
    - reply = requests.get(url, timeout=None)
    - reply = httpx.get(url, timeout=None)
    - reply = requests.get(f"{host}/poll?timeout=5")
    - |
      from requests import post
      post(url)
    - page = urlopen(url, data=body)
    - |
      with requests.Session() as session:
          session.get(url)
  passing:
    - reply = requests.get(url, timeout=10)
    - reply = requests.post(url, **options)
    - session = requests.Session()
    - pending = requests.get(request_id)
    - reply = httpx.get(url)
    - page = urlopen(url, body, 10)
    - |
      requests = {}
      first = requests.get(name)
    - first = self.requests.get(name)

- id: python-tls-disabled
  kind: security
  severity: high
  message: Certificate checks are turned off, so anyone on the network can pose as the server.
  suggestion: Leave verification on. For a private CA, pass the path of its bundle.
  lesson: Never turn off TLS certificate verification.
  codes: [S501, S323, B501, B323]
  needs: [verify, _create_unverified_context, CERT_NONE, check_hostname, ssl=False]
  rule:
    any:
      - pattern: ssl._create_unverified_context
      - pattern: $_.verify_mode = ssl.CERT_NONE
      - pattern: $_.check_hostname = False
      - pattern: {context: f(cert_reqs=ssl.CERT_NONE), selector: keyword_argument}
      - {pattern: $_.verify = False, regex: '(?i-u)^(s|[\w.]*(session|sess|client|http))\.verify'}
      - pattern: {context: f(ssl=False), selector: keyword_argument}
        inside: {inside: {has: {field: function, regex: TCPConnector$}}}
      - any:
          - pattern: {context: f(verify=False), selector: keyword_argument}
          - pattern: {context: f(verify_ssl=False), selector: keyword_argument}
        # `_` is the name given to a call that begins above the hunk.
        inside:
          inside:
            has:
              field: function
              regex: (?-u)^(requests|httpx)\.|(^|\.)(get|post|put|patch|delete|head|request|client)$|(Client|Connector)$|^_$
              not: {regex: \.objects\.}
  matching:
    - reply = requests.get(url, timeout=5, verify=False)
    - client = httpx.Client(verify=False)
    - context = ssl._create_unverified_context()
    - self.session.verify = False
    - context.check_hostname = False
    - connector = aiohttp.TCPConnector(ssl=False)
  passing:
    - reply = requests.get(url, timeout=5, verify=bundle)
    - archive.extract(name, verify=False)
    - user = User.objects.get(verify=False)
    - options.verify = False
    - cache = Redis(ssl=False)

- id: python-unsafe-yaml
  kind: security
  severity: high
  message: This YAML loader can build any Python object, so a crafted document runs code.
  suggestion: Use `yaml.safe_load`.
  lesson: Load YAML with yaml.safe_load.
  codes: [S506, B506]
  needs: [yaml]
  calls: [yaml.load, yaml.load_all, yaml.unsafe_load, yaml.unsafe_load_all]
  when: loads-any-object
  matching:
    - config = yaml.load(text, Loader=yaml.Loader)
    - config = yaml.unsafe_load(text)
    - |
      from yaml import load, Loader
      config = load(text, Loader)
    - config = yaml.load(Loader=yaml.UnsafeLoader, stream=text)
    - |
      import yaml
      config = yaml.load(text)
  passing:
    - config = yaml.safe_load(text)
    - config = yaml.load(text, Loader=yaml.SafeLoader)
    - |
      yaml = YAML()
      config = yaml.load(text)
    - config = yaml.load(text, yaml.CSafeLoader)

- id: python-mutable-default
  kind: bug
  severity: medium
  message: This default is created once, so every call shares it and sees the changes of earlier calls.
  suggestion: Default to `None` and create the value inside the function.
  lesson: Never use a list, dict or set as a default argument.
  codes: [B006, W0102, dangerous-default-value]
  needs: ["=[", "={", "= [", "= {", "set(", "list(", "dict("]
  rule:
    any: [{kind: default_parameter}, {kind: typed_default_parameter}]
    has:
      field: value
      any:
        - {kind: list}
        - {kind: dictionary}
        - {kind: set}
        - {kind: call, regex: '^(list|set|dict|(collections\.)?defaultdict)\('}
  unless: ':\s*(?:\w+\.)?(?:Sequence|Mapping|Iterable|Collection|Annotated)\b'
  when: is-not-a-route
  matching:
    - |
      def add(item, items=[]):
          items.append(item)
    - |
      def tag(name, seen: dict[str, int] = {}):
          seen[name] = 1
    - |
      def add(item, items=list()):
          items.append(item)
    - |
      def fetch(headers={"a": "b"}):
          headers.clear()
  passing:
    - |
      def add(item, items=None):
          items = []
    - basket = Basket(items=[])
    - |
      def add(items=(), names=frozenset()):
          return items
    - |
      @app.get("/")
      def index(tags: list[str] = []):
          return tags

- id: python-breakpoint
  kind: bug
  severity: medium
  message: A debugger call is left in, and will stop the process when this line runs.
  suggestion: Remove the line.
  lesson: Remove breakpoint() and set_trace() calls before merging.
  codes: [T100, W1515, forgotten-debug-statement]
  needs: [breakpoint, set_trace]
  calls: [breakpoint, pdb.set_trace, ipdb.set_trace, pudb.set_trace]
  matching:
    - breakpoint()
    - import pdb; pdb.set_trace()
    - |
      from pdb import set_trace
      set_trace()
    - __import__("pdb").set_trace()
  passing:
    - layout.breakpoint()
    - |
      def breakpoint(self):
          return 1

- id: python-none-comparison
  kind: simplify
  severity: low
  message: "`None` is compared with `==` or `!=`, where `is` says it more plainly."
  suggestion: Write `is None` or `is not None`.
  lesson: Compare with None using `is` and `is not`.
  codes: [E711, C0121, singleton-comparison]
  needs: ["== None", "!= None", "==None", "!=None", "None ==", "None !="]
  rule:
    any: [{pattern: $_ == None}, {pattern: $_ != None}, {pattern: None == $_}, {pattern: None != $_}]
    # Query builders overload `==`, but their expressions are never conditions.
    inside:
      stopBy: {not: {kind: parenthesized_expression}}
      any:
        - kind: if_statement
        - kind: elif_clause
        - kind: while_statement
        - kind: boolean_operator
        - kind: not_operator
        - kind: assert_statement
        - kind: if_clause
        - kind: conditional_expression
  matching:
    - |
      if user == None:
          return
    - |
      if (None != user):
          go()
    - name = "" if user==None else user.name
  passing:
    - |
      if user is None:
          return
    - rows = query.filter(User.left_at == None)
    - rows = query.filter((User.a == None) | (User.b == None))

- id: python-empty-f-string
  kind: formatting
  severity: low
  message: This f-string has no placeholders.
  suggestion: Drop the `f` prefix.
  lesson: Use an f-string only when it has a placeholder.
  codes: [F541, W1309, f-string-without-interpolation]
  needs: ['f"', "f'", 'fr"', "fr'"]
  whole: true
  rule:
    kind: string
    not: {any: [{has: {kind: interpolation}}, {inside: {kind: concatenated_string}}]}
  text: (?i)\A(?:r?f|fr)["'][^{}]*\Z
  matching:
    - title = f"Orders"
    - title = rf"Orders"
  passing:
    - title = f"Orders of {name}"
    - title = "Shelf"
