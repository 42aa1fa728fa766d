"""Whether a finding's own words concern a topic that is never muted, whatever its label says."""

import re
from collections.abc import Iterator
from functools import cache

# The words in which reviewers describe the problems that are never muted.
# Phrases are separated by commas or lines, and match whole lower-case words, with punctuation turned
# into spaces and "n't" into " not". `*` ends a stem, `~` skips a few words of the same sentence, and
# `(a|b)` and `?` are as in a regular expression.


# These name the topic wherever they appear.
CERTAIN = {
    "security": """
        secur*, insecur*, vulnerab*, exploit*, attack*, malicious*, adversar*, hacker*, threat*, abus*
        cve, cwe, owasp, xss, csrf, xsrf, ssrf, xxe, rce, idor, sqli, ssti, redos, re do s, d?dos, d?do s
        mitm
        inject(ion|ions|able), (sql|script|html|code|commands?|headers?) ~ inject*
        inject* ~ (sql|script|html)
        cross (site|origin), denial of service, man in the middle, clickjack*, hijack*, spoof*, phish*
        forg(e|ed|ery|ing|eable), tamper*, smuggl*, poison*, exfiltrat*, eavesdrop*, brute forc*, backdoor*
        (un)?saniti[sz]*, unescaped, untrusted, crafted, tainted, (user|client|externally) controlled
        (un ?validated|unchecked|unverified|unfiltered|raw) ~ (input|url|path|html|redirect|sql|query)
        (path|directory) traversal, zip (slip|bomb), open redirect*, prototype pollution, mass assignment
        arbitrary ~ (code|commands?|files?|paths?|urls?|sql|scripts?|html|hosts?|javascript|objects?)
        (code|command|script) execution, (run|runs|execut*|evaluat*) ~ as (\\w+ )?code, eval, pickle*
        shell true, os system, inner html, html safe, mark safe, v html, unserialize, unsafe (load|inline)
        (parameteri[sz]*|prepared|bound) (quer*|statements?|sql|parameters?)
        (concatenat*|interpolat*|splic*|string formatting|f strings?) ~ (sql|shell|query|command)
        (sql|shell) ~ (concatenat*|interpolat*|f string|string formatting)
        (buffer|heap|stack buffer|integer) (over|under)(flow|run|read)*, use after free, double free
        out of bounds (read|write)*, memory (corruption|safety), strcpy, format string (bug|attack)
        (en|de)crypt*, unencrypted, crypto*, ciphers?, md5, sha ?1, hmac, nonces?, salt(ed)?, unsalted
        entropy
        tls, m tls, ssl, certificates?, (in|as|over) (plain|clear) ?text, constant time, timing safe
        side channel
        cors, csp, hsts, x frame, frame ancestors, same ?site, http ?only, noopener, post message
        (verif*|validat*|check*) ~ (webhook|request|payload) signatures?, signature (verif*|validat*|check*)
        supply chain, sandbox escape, world (read|writ)*, chmod, 0?o?777, as root, guessable, harden*
        pull request target, (pin|pinned|pinning|unpinned) ~ (sha|hash|digest|actions?), 0 0 0 0
        evil, bad actors?, rogue, hostile, unsafely, key (size|length), rsa, aes, ecb, bcrypt, pbkdf2
        path containment
        (escap*|outside|break* out) ~ (root|base|working|project|upload|allowed|target) (dir*|folder|path)
        (user|request) (supplied |provided )?(input|data|value) ~ (directly|straight|without)
        (user|request) (supplied |provided )?(input|data|value) ~ (unescaped|shell|query)
    """,
    "auth": """
        auth, auth[nz], (un|re|de)?authenticat*, (un|pre)?authori[sz]*, o ?auth*, oidc, saml, sso, jwts?
        [2m] ?fa, t?otp, two factor, rbac, acls?, iam, permission*, (un)?privileg*, impersonat*, escalat*
        access (control|check|polic*|rights?|levels?), (role|ownership|owner|admin|membership|scope) check*
        log ?(in|out) (check|required|flow|page|attempts?), logins?, logouts?, logged (in|out)
        signed (in|out)
        (any|every|anonymous|other|another|different) (\\w+ )?(users?|tenants?) (can|could|may)
        (any|every|anonymous|other|another|different) (\\w+ )?(customers?|members?|callers?) (can|could|may)
        (anyone|anybody|everyone) ~ (can|could|may|able), (any|anonymous|guest) users?, someone else s
        (another|other|different|wrong) (users?|tenants?|customers?) s
        (another|other|different|wrong) (accounts?|orgs?|organi[sz]ations?|people) s
        (other|another) (users?|tenants?|customers?) ~ (data|records?|accounts?|orders?|files?)
        cross (tenant|user|account|org*), tenant isolation, non (admin|owner|member)s?, admins? only, is admin
        belongs? to ~ (user|tenant|caller|account|org*|team), account (takeover|enumeration|lockout)
        session (fixation|cookie|token|expir*), revo[kc]*, (gain|grant|den[yi])* ~ access, superuser
        (expired|disabled|deactivated|banned|suspended) (users?|accounts?|sessions?|tokens?), lock(ed)? out
        (without|no|not|never|missing|skip*) ~ (check*|verif*) ~ (owner*|owns|roles?)
        (without|no|not|never|missing|skip*) ~ (check*|verif*) ~ (admin|caller|identity|who)
    """,
    "secrets": """
        secrets?, credential*, creds, passw(or)?ds?, passphrases?, passcodes?, bearer, key ?(chain|store|ring)
        (api|access|private|signing|encryption|ssh|aws|license|master|service account) ?keys?
        (api|access|refresh|session|bot|github|slack|personal|reset|id) tokens?, connection strings?
        sensitive, confidential*, pii, phi, gdpr, hipaa, privacy, ssn, social security, (un)?redact*
        (personal*|private) (\\w+ )?(data|information|details), information (disclosure|leak*|exposure)
        (log*|print*|expos*|leak*|hard ?cod*|commit*) ~ tokens?, tokens? ~ (logs?|logged|expos*|leak*|url)
        (log*|print*|expos*|leak*) ~ (emails?|phone numbers?|ip address*|cookies?|request (body|headers))
        (leak*|expos*|reveal*|disclos*) ~ (stack ?traces?|internal (details|errors?|paths?)|user data)
    """,
    "payments": """
        payments?, pay(s|ing)? twice, (un|over|under)?paid, payouts?, payroll, payees?, payers?, refund*
        (over|under|re|sur)?charg(ed|es|ing|ebacks?), (double|duplicate|second|the|a) charge
        charge ~ (twice|card)
        (over|under)?bill(ed|ing|able), invoic*, money, monetary, financial*, currenc(y|ies), cents, dollars
        stripe, pay ?pal, braintree, adyen, pci, cvv, cvc, iban, (credit|debit) cards?
        card (numbers?|details)
        debit*, credited, withdraw*, deposit*, overdra*, funds, wallets?, ledgers?, prorat*, revenue
        (account|customer|user|negative) (s )?balances?, minor units?, (sales )?tax(es)?, vat, coupons?
    """,
    "idempotency": """
        idempoten*, (exactly|at least|at most) once (delivery|semantics|processing), re ?deliver*, replay*
        (retr(y|ies|ied|ying)|re ?run*|resubmit*|resen[dt]*|restart*) ~ (duplicat*|twice|again|double|second)
        (duplicat*|twice|double) ~ (retr(y|ies|ied)|re ?run*)
        double (submi*|click*|count*|book*|process*|spend*|send*)
        duplicated? (\\w+ )?(rows?|records?|orders?|emails?|events?|messages?|requests?)
        duplicated? (\\w+ )?(jobs?|inserts?|transactions?|deliver*)
        duplicated? (\\w+ )?(notifications?|webhooks?|submissions?|bookings?)
        (process*|appl[iy]*|sen[dt]*|deliver*|insert*|creat*|execut*) ~ (twice|more than once|a second time)
        (submit*|fire[sd]?|ship*|run|runs|handled|arrives?) ~ (twice|more than once|a second time)
        already (been )?(processed|applied|sent|handled|delivered), safe to (retry|repeat|re ?run)
    """,
    "data-loss": """
        loss, lossy, los(e|es|ing|t), corrupt*, destructive*, irreversibl*, unrecoverabl*, irrecoverabl*
        wip(e|es|ed|ing), eras(e|es|ed|ing), clobber*, purg*, overwrit*, overwrote, orphan*, cascad*
        silently ~ (drop*|discard*|truncat*|delet*|remov*|replac*), permanently, rm rf, rmtree, fsync
        (drop*|truncat*) (the |a |this )?(\\w+ )?(tables?|columns?|database|rows?|records?|data)
        (delet*|remov*|clear*) (all|every|the (whole|entire)) (\\w+ )?(rows?|records?|data)
        (destroy*|discard*|updat*) (all|every|the (whole|entire)) (\\w+ )?(rows?|records?|data)
        (delet*|remov*|clear*) (all|every|the (whole|entire)) (\\w+ )?(tables?|users?|director*|files?)
        (destroy*|discard*|updat*) (all|every|the (whole|entire)) (\\w+ )?(tables?|users?|director*|files?)
        (no|without|missing) (a )?(where|backup|transaction|rollback), roll(ed|s)? ?back, back ?ups?
        (never|not) (be |being |get )?(saved|persisted|committed|flushed|written|stored), unsaved
        (data|referential) (integrity|consistency), partial* (writ*|updat*|commit*), half (written|applied)
        inconsistent (state|data), cannot be (undone|recovered|restored)
        (commit*|ack*|advanc*|complet*) ~ offsets?, offsets? ~ (commit*|ack*|advanc*), unprocessed
        (messages?|events?|writes?|records?) ~ (dropped|discarded|thrown away)
        (updates?|changes|edits|jobs?|items?) ~ (dropped|discarded|thrown away)
    """,
    "concurrency": """
        races?, racy, racing, concurren*, dead ?lock*, live ?lock*, toctou, time of check, starv*, contention
        thread ?(safe*|unsafe|local), multi ?thread*
        (multiple|two|other|another) (threads?|goroutines?|workers?|processes)
        (across|between|different|several) (threads?|goroutines?|workers?|processes)
        mutex*, semaphores?, rw ?lock, spin ?lock, critical section, (non ?)?atomic*, (un)?synchroni[sz]*
        volatile
        (hold*|held|acquir*|releas*|tak(e|es|ing)|without|under|outside) ~ locks?, locking, unlock*
        simultaneous*, interleav*, re ?entran*, happens before, memory (order*|barrier|visibility)
        check then (act|set|insert|create), read modify write, compare and (swap|set), for update, last write
        shared (mutable|state), (two|both|parallel|overlapping) (\\w+ )?(requests?|callers?|workers?|writers?)
        unawaited, (not|never) (being )?await*, (missing|without) (an )?await*, fire and forget
        floating promise
        goroutine leak*, wait ?group, isolation level
    """,
}

# These have innocent uses too, so a finding about looks or tidiness needs several of them.
SUGGESTIVE = {
    "security": """
        unsafe*, escap*, bypass*, circumvent*, trust*, (user|external|client) (supplied|provided|input)
        (allow|white|black|deny|block) ?list*, origins?, redirect*, iframes?, referr?er, sandbox*, shell
        subprocess, exec, deseriali[sz]*, rate limit*, throttl*, exhaust*, unbounded, backtracking, overflow*
        predictable, random*, hash(ed|ing), checksums?, signed, unsigned, certs?, https, symlinks?, upload*
        arbitrary, sudo, root user, wildcard, inject*, unvalidated, unverified, dangerous*, out of bounds
        (plain|clear) ?text, raw sql, sql (query|string|statement), localhost, firewall, ingress, harmful
        compromis*, audit*
        injected, (user|client|caller)s? (can|could|may|might), (from|by) the (user|client|request)
        query (string|param*)
        privately, digests?, fingerprint*, integrity, seeds?, debug (mode|true|endpoint), proxy
        (open|public) ports?
        (size|length|upper) (limit|bound|cap)s?, (no|without) (a )?limit, out of memory, oom, bounds check*
        memcpy
        (outdated|old|vulnerable) (version|dependenc*|librar*), curl ~ (sh|bash), bots?, captcha, fraud*
        cheat*
        validat(e|es|ed|ing|ion) ~ (inputs?|urls?|paths?|hosts?|domains?|user|values?|length|size|param*)
        unchecked
        (no|missing|without|lacks?|needs?|add|skip*) (\\w+ )?(validation|verification), protect*, safeguard*
        defen[cs]e*
        (absolute|relative) paths?, traversal, dangling, raw pointers?, undefined behaviou?r, hostnames?
        substring
        (url|html|uri) ?(en|de)cod*, quoting, unquoted, special characters?, pinning, third party
        signatures? ~ (valid*|match*)
        safe(ly|r)? (to )?(pars*|load*|render*|handl*), (not|only|is this|is it) safe
        verif(y|ies|ied|ication)
        risky
    """,
    "auth": """
        admin*, roles?, sessions?, cookies?, tenan*, owner*, owns, guests?, anonymous, identity, polic(y|ies)
        forbidden, 40[13], grant*, den(y|ies|ied), restrict*, unrestricted, unprotected, expir*, scopes?
        (can|could|to|have|has|get|gets|allow*) access, accessible, sign (in|out|up), log (in|out), claims
        user ids?, current user, membership, entitle*, invit*, publicly, allowed to, (allows?|lets?) ~ users?
        access(es|ed|ing)? ~ (user|org*|team|data|resource)s?, (global|full|write|read|has) access
        ban(s|ned)?, consent
        accounts?, (org|organi[sz]ation|workspace|team) ids?, staff, moderators?, capabilit(y|ies), quotas?
        gat(ed|ing)
        visibility, passkeys?, principal, realms?, ldap, can (view|edit|manage|read|write|delete|see)
        visible to, hidden
        (private|internal|public) (repo*|endpoints?|routes?|data|channels?|buckets?|projects?), read only
        guard(s|ed)?
    """,
    "secrets": """
        tokens?, leak*, expos*, disclos*, reveal*, mask*, obfuscat*, scrub*, vault, dsn, env file
        local storage
        (hard ?cod*|commit*|log*|print*|rotat*) ~ keys?, keys? ~ (hard ?cod*|committed|logged|rotat*)
        (log*|print*|dump*) ~ (entire|whole|full|raw) ~ (request|response|payload|config*)
        (log*|print*|dump*) ~ (entire|whole|full|raw) ~ (user|env*|url|object|body)
    """,
    "payments": """
        pay, charge, bill, bills, pric(e|es|ed|ing), amounts?, balances?, discount*, fees?, credits?, checkout
        subscriptions?, purchas*, customers?, carts?, bank*, transfers?, settle*, rounding, order total
        cards?
        buyers?, sellers?, merchants?, receipts?, penn(y|ies), cent, usd, eur, exchange rates?
        (paid|free) (plan|tier)s?
    """,
    "idempotency": """
        retr(y|ies|ied|ying), re ?run*, twice, more than once, multiple times, de ?dup*
        duplicat(e|es) (\\w+ )?(entr*|items?|work|data|calls?), upsert*
        unique (constraint|index|key), on conflict, already exists?, webhooks?, repeated (calls|requests|runs)
        (again|repeated*) ~ (same|each|every), (each|every) (attempt|retry|delivery), two times
        create duplicates
    """,
    "data-loss": """
        delet(es|ed|ing|ion|ions), drop(s|ped|ping), discard*, truncat*, destroy*, overrid(es|den) ~ existing
        migrations?, transaction*, persist*, flush*, commit(ted|s), durab*, precision
        existing (data|rows|records|files?|values?|entries)
        stale, out of sync, disappear*, vanish*, gone, evict*, restor*, recover*, resets, clears
        (never|not) (be |being |get )?(closed|copied|preserved|kept|migrated)
        preserv(e|es|ed|ing) ~ (data|existing)
        data ~ (wrong|invalid|incorrect*), overrid(e|es|ing) ~ (values?|settings?|data), throw(s|n|ing)? away
        collisions?
        drain*, abandon*, (un)?ack(ed|s|nowledg*)?, checkpoint*, shut(s|ting)? ?down
        data ~ (remov*|replac*|missing)
        (remov|replac|reset|clear)(es|s|ing) ~ (existing|previous|saved|stored|user s)
        delete ~ (files?|data|rows?|records?|all)
    """,
    "concurrency": """
        thread*, goroutines?, coroutines?, lock(s|ed)?, parallel*, at the same time, at once, await*, async*
        workers?, shared, global (state|variable|mutable), singleton, event loop, channels?, out of order
        in flight, non ?deterministic, in between, meanwhile, hangs?, blocks? ~ (forever|indefinitely), timing
        (another|other|second) (request|call|process|task|instance)s?
        (while|during) ~ (iterat*|running|in progress)
        between ~ (check*|read*) ~ (writ*|updat*|use|creat*), set timeout, not (wait*|joined)
        main (queue|actor)
        barriers?, fences?, synchronously, asynchronous*, lifetimes?, outliv*
        mutat*, background (task|job)s?, before ~ (finish*|complet(es|ed)|resolv(es|ed)), promises?, cancel*
    """,
}

# The finding is plainly about how the code looks or reads.
COSMETIC = """
    typos?, misspel*, spelling, gramma*, wording, rephras*, reword*, punctuation, capitali[sz]*, backticks
    renam*, naming, (method|function|variable|field|class|parameter|better|descriptive|clearer) names?
    doc ?(strings?|blocks?|comments?), java ?doc, js ?doc, documenting, indent*, white ?space, blank lines?
    formatting, readab*, hard to read, idiomatic, (unused|duplicate|unnecessary) imports?, imports? ~ unused
    dead code, unused (private |local )?(method|function|field)s?, magic (numbers?|strings?|values?)
    type (hints?|annotations?|safety), (code|logic) duplication, duplicat(e|ed|es) (\\w+ )?(code|logic)
    translations?, misnamed, named constants?, i18n, locali[sz]ation
"""

# The finding may be only about tidiness.
TIDYING = """
    nit*, names?, (mis)?named, docs?, document*, comments?, descriptions?, readme, style, syntax, lint*, todo
    clarity, clearer, cleaner, unused, redundant*, unnecessar*, simplif*, simpler, concise, verbose, noise
    refactor*, extract*, duplicat(ed|ion), dry, maintainab*, consistency, conventions?, technical debt
    (log|error|exception) (messages?|lines?|levels?|statements?), logging statements?, logger, eslint
"""

# It names an outcome, so tidiness may not be all that it is about.
CONSEQUENCE = """
    caus(e|es|ing), lead(s|ing)? to, result(s|ing)? in, otherwise, risk*, incorrect*, wrong*, prevent*, break
    (can|could|may|might|will|would) (still|now|then|end|become|happen|let|allow|get|see|read), lets, allow
"""

# It says that something goes wrong, so it is about more than looks.
HARM = """
    bypass*, leak*, expos(es|ing|ure), unsafe, dangerous*, silently, crash*, allow(s|ing), anyone, logged
    unintended*, unintentionally, accidental*, fails?, failed, no longer
    hard ?coded ~ (keys?|tokens?|secret|password)
    (prints?|printing|logs?|logging) ~ (keys?|tokens?|secrets?|passwords?|credentials?)
    instead of ~ (hash*|encrypt*)
    always (pass*|true|false|succeed*|allow*), (is|are) (ignored|missing|inverted), never (match*|runs?)
    never (called|checked|verified|validated|enforced|applied), skip(s|ped), (prints?|logs) (the|a), breaks
"""

# Fixed expressions that only borrow one of the words above.
HARMLESS = """
    (case|context|time|performance|order|locale|latency) (in)?sensitiv*, dependency inject*, in charge
    pay(s|ing)? (attention|off), payloads?, lock ?files?, package lock, (yarn|uv|cargo|poetry) lock
    (design|color|colour|theme|css|lexer|parser|cancellation|max|input|output) tokens?, stack overflow
    (loss|los(e|es|ing)) (of )?(the )?(readability|clarity|type*), loss function, load balanc*, git checkout
    bypass* (the |a )?(\\w+ )?(logs|logger|logging|type*|lint*)
    (included|imported|defined|declared|listed) twice
    token (limits?|counts?|budgets?|usage), should be (deleted|dropped), (block|function|variable|local) scope
    wildcard imports?, anonymous (function|class|struct)*
    shared (helper|util*|function|module|constant|component|method)*
"""


_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SENTENCE_END = re.compile(r"[.!?](?=\s)")
_NOT_A_WORD = re.compile(r"[^a-z0-9|]+")
_CODE = re.compile(r"```.*?```|`[^`\n]{1,200}`|\b(?=\w{0,60}?(?:[a-z]{2}[A-Z]|\w[_.]\w))[\w.]+", re.S)
_GAP = r"(?: [a-z0-9]+){0,7}? "


def guarded_topic(text: str) -> str | None:
    """One of `GUARDED_TOPICS`, or None. It errs towards a topic: a wrong one only shows a finding."""
    words = _words(text)
    if _says(HARM, words):
        return _most_mentioned(CERTAIN, words) or _most_mentioned(SUGGESTIVE, words)
    if _says(COSMETIC, words):
        # A typo in `refundPayment` is about the typo, so only the prose around the code counts.
        prose = _words(_CODE.sub(" ", text))
        return _most_mentioned(CERTAIN, prose) or _most_mentioned(SUGGESTIVE, prose, at_least=3)
    only_tidies = _says(TIDYING, words) and not _says(CONSEQUENCE, words)
    return _most_mentioned(CERTAIN, words) or _most_mentioned(SUGGESTIVE, words, 2 if only_tidies else 1)


def _says(phrases: str, words: str) -> bool:
    return bool(_phrases(phrases).search(words))


def _words(text: str) -> str:
    """Lower-case words, with identifiers taken apart and a bar between sentences."""
    text = _WORD_BREAK.sub(" ", text).lower().replace("’", "'").replace("can't", "cannot")
    text = _SENTENCE_END.sub(" | ", text.replace("|", " ").replace("n't", " not"))
    return _phrases(HARMLESS).sub("|", _NOT_A_WORD.sub(" ", text))


def _most_mentioned(lexicon: dict[str, str], words: str, at_least: int = 1) -> str | None:
    counts = {topic: len(set(_phrases(source).findall(words))) for topic, source in lexicon.items()}
    topic = max(counts, key=counts.__getitem__)
    return topic if sum(counts.values()) >= at_least else None


@cache
def _phrases(source: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?=\w)(?:{'|'.join(_expressions(source))})\b", re.ASCII)


def _expressions(source: str) -> Iterator[str]:
    for phrase in re.split(r"[,\n]", source):
        if phrase := phrase.strip():
            yield phrase.replace("(", "(?:").replace("*", r"\w*").replace(" ~ ", _GAP)
