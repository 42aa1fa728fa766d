BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0010');
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	repo VARCHAR NOT NULL, 
	at DATETIME NOT NULL, 
	sha VARCHAR, 
	violations INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,'acme/pay','2026-01-05 09:00:00.000000','2467e7d97b21abd14c86b1ccf0778086cdcad920',1);
CREATE TABLE audit_cache (
	repo VARCHAR NOT NULL, 
	place VARCHAR NOT NULL, 
	content JSON NOT NULL, 
	PRIMARY KEY (repo, place)
);
INSERT INTO "audit_cache" VALUES('acme/pay','mirror','{"release": "4c47c9f4bcd896c8", "versions": {"stamp.py": "e414dd378dec"}, "hits": {"bf219bfb5706825f": {}, "fb3ab08f4d70f412": {}, "87a7a63463480528": {"stamp.py": [2]}}, "sightings": {"found_in": {}, "own": [], "foreign": []}, "at": "2026-01-05T09:00:00+00:00"}');
CREATE TABLE audit_evidence (
	id INTEGER NOT NULL, 
	memory_id INTEGER NOT NULL, 
	repo VARCHAR NOT NULL, 
	at DATETIME NOT NULL, 
	"check" VARCHAR, 
	violations INTEGER NOT NULL, 
	missing JSON NOT NULL, 
	is_preview BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit_evidence" VALUES(1,1,'acme/pay','2026-01-05 09:00:00.000000','bf219bfb5706825f',0,'[]',0);
INSERT INTO "audit_evidence" VALUES(2,6,'acme/pay','2026-01-05 09:00:00.000000',NULL,0,'["6ca8154d1432e4f0"]',0);
INSERT INTO "audit_evidence" VALUES(3,10,'acme/pay','2026-01-05 09:00:00.000000','87a7a63463480528',1,'[]',0);
CREATE TABLE audit_sample (
	memory_id INTEGER NOT NULL, 
	repo VARCHAR NOT NULL, 
	at DATETIME NOT NULL, 
	basis VARCHAR NOT NULL, 
	is_about_changes BOOLEAN NOT NULL, 
	places JSON NOT NULL, 
	examples JSON NOT NULL, 
	PRIMARY KEY (memory_id, repo)
);
CREATE TABLE diff (
	review_id INTEGER NOT NULL, 
	content VARCHAR NOT NULL, 
	description VARCHAR, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (review_id)
);
INSERT INTO "diff" VALUES(1,'{"version":2,"files":[{"path":"app/users.py","language":"python","change":"added","hunks":[["","++",["def show_user(user):","    print(user)"],[1,2],[null,null]]]}],"messages":[]}',NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(2,'{"version":2,"files":[{"path":"scripts/a.py","language":"python","change":"added","hunks":[["","++",["def show_user(user):","    print(user)"],[1,2],[null,null]]]}],"messages":[]}',NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(3,'{"version":2,"files":[{"path":"a.py","language":"python","change":"added","hunks":[["","+",["tmp = 1"],[1],[null]]]},{"path":"b.py","language":"python","change":"added","hunks":[["","+",["eval(x)"],[1],[null]]]}],"messages":["A change"]}','','2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(4,'{"version":2,"files":[{"path":"c.py","language":"python","change":"added","hunks":[["","+",["tmp = 2"],[1],[null]]]}],"messages":[]}',NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(5,'{"version":2,"files":[{"path":"a.py","language":"python","change":"added","hunks":[["","+",["tmp = 1"],[1],[null]]]},{"path":"b.py","language":"python","change":"added","hunks":[["","+",["eval(x)"],[1],[null]]]}],"messages":["A change"]}','','2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(6,'{"version":2,"files":[{"path":"jobs/d.py","language":"python","change":"added","hunks":[["","+",["tmp = sleep(1)"],[1],[null]]]},{"path":"app/sums.py","language":"python","change":"added","hunks":[["","++",["def total(formula):","    return eval(formula)"],[1,2],[null,null]]]}],"messages":[]}',NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(7,'{"version":2,"files":[{"path":"refunds.py","language":"python","change":"modified","hunks":[[""," - ",["def refund(user):","    require_admin(user)","    pay(user)"],[1,null,2],[1,2,3]]]},{"path":"share.py","language":"python","change":"added","hunks":[["","++",["n = count()","y = 1 / n"],[1,2],[null,null]]]}],"messages":[]}',NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(8,'{"version":2,"files":[{"path":"f.py","language":"python","change":"added","hunks":[["","+",["eval(y)"],[1],[null]]]}],"messages":["A change"]}','','2026-01-05 09:00:00.000000');
INSERT INTO "diff" VALUES(9,'{"version":2,"files":[{"path":"f.py","language":"python","change":"added","hunks":[["","+",["parse(y)"],[1],[null]]]}],"messages":["A change","A change"]}','','2026-01-05 09:00:00.000000');
CREATE TABLE finding (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	number INTEGER NOT NULL, 
	lead INTEGER NOT NULL, 
	first BOOLEAN NOT NULL, 
	review_id INTEGER NOT NULL, 
	repo VARCHAR, 
	conversation VARCHAR, 
	path VARCHAR, 
	line INTEGER, 
	language VARCHAR, 
	quote VARCHAR NOT NULL, 
	place VARCHAR NOT NULL, 
	near VARCHAR NOT NULL, 
	topic VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	severity VARCHAR NOT NULL, 
	message VARCHAR NOT NULL, 
	suggestion VARCHAR, 
	lesson VARCHAR, 
	memory_ids JSON NOT NULL, 
	origin VARCHAR NOT NULL, 
	rule VARCHAR, 
	state VARCHAR NOT NULL, 
	muted_by VARCHAR, 
	dismissed_by VARCHAR, 
	restored BOOLEAN NOT NULL, 
	published BOOLEAN NOT NULL, 
	raised_before INTEGER NOT NULL, 
	accepted_before INTEGER NOT NULL
, side VARCHAR DEFAULT 'new' NOT NULL, end_line INTEGER, confidence FLOAT, replacement VARCHAR, waiver VARCHAR, secret VARCHAR, part VARCHAR);
INSERT INTO "finding" VALUES(1,1,1,1,1,'acme/pay',NULL,'app/users.py',2,'python','print(user)','8d607186f3e55e9f49ec','a4ba2e75223caab8fffd','python-print','logging','low','`print()` is left in, so this output has no level and never reaches the logs.','Use a logger, such as `logger.info(...)`, or remove the line.','Use a logger instead of print() in application code.','[]','check','python-print','open',NULL,NULL,0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(2,2,2,1,2,'acme/pay',NULL,'scripts/a.py',2,'python','print(user)','a47349dcf1f8628ace78','a4ba2e75223caab8fffd','python-print','logging','low','`print()` is left in, so this output has no level and never reaches the logs.','Use a logger, such as `logger.info(...)`, or remove the line.','Use a logger instead of print() in application code.','["M1"]','check','python-print','open',NULL,NULL,0,0,1,1,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(3,3,3,1,3,'acme/pay',NULL,'a.py',1,'python','tmp = 1','3ff0ea3b4a22c1365410','1f41162f6dc94d40f880','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(4,4,4,1,3,'acme/pay',NULL,'b.py',1,'python','eval(x)','1f2512cdeb7613ff2409','43aec61ea49223f19b47','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(5,5,5,1,4,'acme/pay',NULL,'c.py',1,'python','tmp = 2','6c2c828db67cd5d8b523','a8dbd4f9f94faec14e59','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,1,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(6,3,3,0,5,'acme/pay',NULL,'a.py',1,'python','tmp = 1','3ff0ea3b4a22c1365410','1f41162f6dc94d40f880','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'dismissed',NULL,'Ada',0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(7,4,4,0,5,'acme/pay',NULL,'b.py',1,'python','eval(x)','1f2512cdeb7613ff2409','43aec61ea49223f19b47','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(8,6,6,1,6,'acme/pay',NULL,'jobs/d.py',1,'python','tmp = sleep(1)','1f77972b63d1082bb76c','3b7398511b4b1ae73833','M3','other','medium','Inject the clock ☂.',NULL,NULL,'["M3"]','check','M3','open',NULL,NULL,0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(9,7,7,1,6,'acme/pay',NULL,'jobs/d.py',1,'python','tmp = sleep(1)','1f77972b63d1082bb76c','3b7398511b4b1ae73833','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'muted','M9',NULL,0,0,2,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(10,8,8,1,6,'acme/pay',NULL,'app/sums.py',2,'python','return eval(formula)','24010d300a312e4171a7','6e19cbe0ecfd1c403719','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,1,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(11,9,9,1,7,'acme/pay',NULL,'refunds.py',2,'python','require_admin(user)','dddbd3db6a7092fba0d2','7ac83e6fa10ecf8b6283','auth','auth','critical','Anyone can refund.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,0,0,'old',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(12,10,10,1,7,'acme/pay',NULL,'share.py',1,'python','n = count()','5272b2f6ca695577e1f0','c7cbc8db372939e16a0b','bug','bug','low','This may be stale.',NULL,NULL,'[]','model',NULL,'doubtful',NULL,NULL,0,0,0,0,'new',NULL,0.2,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(13,11,11,1,7,'acme/pay',NULL,'share.py',2,'python','y = 1 / n','de7182e648cbd1610cfa','c7cbc8db372939e16a0b','bug','bug','low','n can be 0.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,0,0,'new',2,NULL,'y = 1 / max(n, 1)',NULL,NULL,NULL);
INSERT INTO "finding" VALUES(14,12,12,1,8,'acme/pay',NULL,'f.py',1,'python','eval(y)','f96710c38ae6ad8a27bf','af0cb13603f867847926','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,2,0,'new',NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE history (
	id INTEGER NOT NULL, 
	memory_id INTEGER NOT NULL, 
	action VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	at DATETIME NOT NULL, 
	"before" VARCHAR, 
	"after" VARCHAR, 
	PRIMARY KEY (id)
);
INSERT INTO "history" VALUES(1,1,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(2,3,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(3,3,'edited','Grace <U2>','2026-01-05 09:00:00.000000','No sleeping.','Inject the clock ☂.');
INSERT INTO "history" VALUES(4,4,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(5,5,'imported','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(6,6,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(7,7,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(8,8,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(9,9,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(10,10,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
INSERT INTO "history" VALUES(11,11,'created','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
CREATE TABLE job (
	"key" VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	lane VARCHAR NOT NULL, 
	payload JSON NOT NULL, 
	attempt INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	steps JSON NOT NULL, 
	done BOOLEAN NOT NULL, 
	due_at DATETIME NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "job" VALUES('command:1','request','U1','{"key": "command:1", "route": "command", "user": "U1", "origin": {"channel": "C1", "thread": null, "message": null, "ephemeral": false, "response_url": null, "modal": null, "home": null}, "shared": false, "overheard": false, "has_replies": false, "handler": "", "text": "help", "value": "", "fields": {}, "files": []}',0,0,'{}',0,'2026-01-05 08:59:59.999999');
INSERT INTO "job" VALUES('sync:c7f2f1a02a8dd283','pull','github:acme/pay#1','{"pull": "github:acme/pay#1"}',0,0,'{}',0,'2026-01-05 08:59:59.999999');
CREATE TABLE memory (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	type VARCHAR NOT NULL, 
	text VARCHAR NOT NULL, 
	rationale VARCHAR, 
	repo VARCHAR, 
	paths JSON NOT NULL, 
	language VARCHAR, 
	conversation VARCHAR, 
	author VARCHAR NOT NULL, 
	source VARCHAR, 
	source_url VARCHAR, 
	kind VARCHAR, 
	rule VARCHAR, 
	"check" JSON, 
	finding_id INTEGER, 
	import_key VARCHAR, 
	import_hash VARCHAR, 
	synthetic BOOLEAN NOT NULL, 
	pinned BOOLEAN NOT NULL, 
	disabled BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	confirmed_at DATETIME NOT NULL, 
	snoozed_until DATETIME, 
	digested_at DATETIME, 
	forgotten_by VARCHAR, 
	hashes JSON NOT NULL, 
	version INTEGER NOT NULL, 
	indexed_version INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	times_recalled INTEGER NOT NULL, 
	times_cited INTEGER NOT NULL, 
	times_rejected INTEGER NOT NULL, 
	times_hidden INTEGER NOT NULL, 
	quiet_reviews INTEGER NOT NULL, 
	paths_gone VARCHAR
, said_by VARCHAR, until DATETIME, severity VARCHAR, cues JSON, cue_repos JSON, imported BOOLEAN, code VARCHAR);
INSERT INTO "memory" VALUES(1,'convention','Use a logger instead of print() in application code.',NULL,'acme/pay','[]','python',NULL,'Ada <U1>','F1 in review R1',NULL,'logging','python-print','null',1,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["c76d94297ba0d2555ca3c643f03ef2bb"]',1,0,1,8,1,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(2,'','',NULL,NULL,'[]',NULL,NULL,'',NULL,NULL,NULL,NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,'Ada <U1>','["23693fdcdba5408b92d28fe3b97ed70e", "2765d0a464941dfaf15c121121548a80"]',2,0,3,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(3,'convention','Inject the clock ☂.','Slow.',NULL,'["jobs/**"]',NULL,NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'{"language": "python", "pattern": "sleep($$$)", "unless": null, "by_name": false, "instead": null, "within": null}',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["1469ca347e31e9ab866f5c48be480e21", "3340cc4c75b1d7819563e51fdd9f06f7"]',2,0,5,1,1,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(4,'incident','Ours alone.',NULL,NULL,'[]',NULL,'G1','Ada <U1>',NULL,NULL,NULL,NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["07ca29b767334f98aab60872d42b0f2e"]',1,0,6,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(5,'convention','Always write tests.',NULL,NULL,'[]',NULL,NULL,'Ada <U1>','AGENTS.md:1',NULL,NULL,NULL,'null',NULL,'|||AGENTS.md','caab4b74a99569edbaf6e6d453f6b6df',0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["caab4b74a99569edbaf6e6d453f6b6df"]',1,0,7,8,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,1,NULL);
INSERT INTO "memory" VALUES(6,'exception','Fine in scripts.','Rejected the logging finding at scripts/a.py:2 (another reason), which cited M1.','acme/pay','["scripts/**"]','python',NULL,'Ada <U1>','F2 in review R2',NULL,'logging','python-print','null',2,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["1e283b2ab4c95936c8c3021a5fcc2846"]',1,0,8,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(7,'decision','Rejected the naming finding at a.py:1 (not relevant): This name says little.',NULL,'acme/pay','[]','python',NULL,'Ada <U1>','F3 in acme/pay#1','https://github.com/acme/pay/pull/1','naming',NULL,'null',3,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["3747ba8b1f5eb93cbc07231d7dd9006e"]',1,0,9,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(8,'decision','Rejected the naming finding at c.py:1 (not relevant): This name says little.',NULL,'acme/pay','[]','python',NULL,'Ada <U1>','F5 in review R4',NULL,'naming',NULL,'null',5,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["bd3dfbf75cd0c9c651ef72432eddede4"]',1,0,10,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(9,'mute','Mute minor naming findings: two were rejected as not relevant.',NULL,'acme/pay','[]',NULL,NULL,'Ada <U1>','F3 and F5 in review R4',NULL,'naming',NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["0fcd113034cc7daae0f43c0d99dbd551"]',1,0,11,0,0,0,1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(10,'convention','Never call `datetime.utcnow()`.',NULL,'acme/pay','[]',NULL,NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'{"language": "python", "pattern": "datetime.utcnow($$$)", "unless": null, "by_name": true, "instead": null, "within": null}',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["c81ac3f0aeefec5559ed9d5407a6a926"]',1,0,12,2,0,0,0,2,NULL,'Grace <U2>','2125-12-12 09:00:00.000000',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(11,'convention','Refunds need an approver.',NULL,NULL,'["refunds/**"]',NULL,NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["bda9cd7e42cdf040ef2af80ccc0dd553"]',1,0,13,0,0,0,0,0,NULL,NULL,NULL,'high','["approve"]',NULL,NULL,NULL);
CREATE TABLE move (
	id INTEGER NOT NULL, 
	finding INTEGER NOT NULL, 
	event VARCHAR NOT NULL, 
	review_id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	sha VARCHAR, 
	path VARCHAR, 
	quote VARCHAR, 
	reason VARCHAR, 
	cause INTEGER, 
	witness JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "move" VALUES(1,12,'fixed',9,'2026-01-05 09:00:00.000000','8508dfb4cc63fedffb378052bcd0e4757427485c',NULL,NULL,NULL,NULL,'{"lines": [["f.py", "eval(y)", 0]]}');
CREATE TABLE offer (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	channel VARCHAR NOT NULL, 
	thread VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	intent JSON, 
	claimed_by VARCHAR, 
	settlement JSON, 
	at DATETIME NOT NULL
);
INSERT INTO "offer" VALUES(1,'C1','1.000001','Ada <U1>','{"action": "rule", "others": [], "explicit": false, "guessed": false, "offer": null, "text": "Emails are sent from a queue.", "review": null, "findings": [], "memories": [], "scopes": [{"repo": "acme/pay", "paths": [], "language": null, "conversation": null}], "paths": null, "reach": "place", "shown": {}, "reason": "other", "type": "convention", "rationale": null, "until": null, "severity": null, "drafted": false, "tidier": null, "said_by": null, "source": null, "source_url": null}',NULL,NULL,'2026-01-05 09:00:00.000000');
CREATE TABLE post (
	"key" VARCHAR NOT NULL, 
	channel VARCHAR NOT NULL, 
	ts VARCHAR NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "post" VALUES('summary:6','C1','1.000001');
CREATE TABLE proposal (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" VARCHAR NOT NULL, 
	repo VARCHAR, 
	content JSON, 
	proposer VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	decided_by VARCHAR, 
	memory_id INTEGER
);
INSERT INTO "proposal" VALUES(1,'3bde6fac86e2359a4b04933957223343','acme/pay','{"draft": {"text": "Store money as integer cents.", "type": "convention", "scope": {"repo": "acme/pay", "paths": [], "language": null, "conversation": null}, "rationale": null, "source": null, "source_url": null, "kind": null, "rule": null, "check": null, "finding": null, "synthetic": false, "said_by": null, "until": null, "severity": null, "cues": [], "code": null}, "support": "asked twice", "quotes": [{"author": "grace", "text": "Cents, please.", "url": null}], "by_model": false}','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
CREATE TABLE "pull" (
	"key" VARCHAR NOT NULL, 
	repo VARCHAR NOT NULL, 
	link JSON NOT NULL, 
	state VARCHAR NOT NULL, 
	head VARCHAR, 
	pushes INTEGER NOT NULL, 
	review_id INTEGER, 
	subject VARCHAR NOT NULL, 
	summary_id VARCHAR, 
	summary_hash VARCHAR NOT NULL, 
	status_hash VARCHAR NOT NULL, 
	threads JSON NOT NULL, 
	verdicts JSON NOT NULL, 
	first_on_base INTEGER, 
	sha VARCHAR, 
	base VARCHAR, 
	title VARCHAR, 
	unreviewed VARCHAR, 
	faults JSON DEFAULT '{}' NOT NULL, 
	sync_at DATETIME, 
	PRIMARY KEY ("key")
);
INSERT INTO "pull" VALUES('github:acme/pay#1','acme/pay','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "1", "url": "https://github.com/acme/pay/pull/1"}','open','a8b8bb4ea3e65b4b864ab423056a18d5cfc26e25',0,NULL,'',NULL,'','','[]','{}',NULL,'a8b8bb4ea3e65b4b864ab423056a18d5cfc26e25','main',NULL,NULL,'{}',NULL);
CREATE TABLE pull_comment (
	lead INTEGER NOT NULL, 
	pull VARCHAR NOT NULL, 
	url VARCHAR NOT NULL, 
	thread VARCHAR, 
	shown VARCHAR NOT NULL, 
	updates INTEGER NOT NULL, 
	resolved_by VARCHAR, 
	PRIMARY KEY (lead)
);
CREATE TABLE reading (
	id INTEGER NOT NULL, 
	subject VARCHAR NOT NULL, 
	review_id INTEGER NOT NULL, 
	conditions VARCHAR NOT NULL, 
	hunk VARCHAR NOT NULL, 
	start INTEGER NOT NULL, 
	stop INTEGER NOT NULL, 
	findings JSON NOT NULL, 
	dropped INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, shown JSON, 
	PRIMARY KEY (id)
);
INSERT INTO "reading" VALUES(1,'R2',2,'44749d3c08df9a845c41','005740c0cd04b5254dd3:1',0,2,'[]',0,'2026-01-05 09:00:00.000000','{"rules": ["M1", "M5"], "cues": "792bfceb41f6923ca79d"}');
INSERT INTO "reading" VALUES(2,'github:acme/pay#1:',3,'37c441f11765312941b2','352b5731681dcb6a796e:1',0,1,'[]',0,'2026-01-05 09:00:00.000000','{"rules": ["M1", "M5"], "cues": "792bfceb41f6923ca79d"}');
INSERT INTO "reading" VALUES(3,'github:acme/pay#1:',3,'6f87872517fca7556b2b','69a30772c555017acbe2:1',0,1,'[{"at": 0, "rows": 1, "kind": "naming", "severity": "low", "message": "This name says little."}]',0,'2026-01-05 09:00:00.000000','{"rules": ["M1", "M5"], "cues": "792bfceb41f6923ca79d"}');
INSERT INTO "reading" VALUES(4,'github:acme/pay#1:',3,'2d0d3b33ddadc4c64795','034961d4e769d2a4636a:1',0,2,'[]',0,'2026-01-05 09:00:00.000000','{"rules": ["M1", "M5"], "cues": "792bfceb41f6923ca79d"}');
INSERT INTO "reading" VALUES(5,'R4',4,'284048c64b409bbaf990','c7a00855e80efabc1c60:1',0,1,'[{"at": 0, "rows": 1, "kind": "naming", "severity": "low", "message": "This name says little."}]',0,'2026-01-05 09:00:00.000000','{"rules": ["M1", "M5"], "cues": "792bfceb41f6923ca79d"}');
INSERT INTO "reading" VALUES(6,'R6',6,'add6b2540795283f9a85','84787a91d1389b3f1714:1',0,2,'[]',0,'2026-01-05 09:00:00.000000','{"rules": ["M1", "M5"], "cues": "846016b822d54d115c7b"}');
INSERT INTO "reading" VALUES(7,'R6',6,'8a20d7c1c1c1d15bd141','0f5bbcdfc882a65493dc:1',0,1,'[{"at": 0, "rows": 1, "kind": "naming", "severity": "low", "message": "This name says little."}]',0,'2026-01-05 09:00:00.000000','{"rules": ["M1", "M3", "M5"], "cues": "ae7f3cfd6e6f1a8f7f43"}');
INSERT INTO "reading" VALUES(8,'R7',7,'5b25dcb71a0e5af84e6c','f7510b8b505e00ca0e3b:1',0,3,'[{"at": 1, "rows": 1, "kind": "auth", "severity": "critical", "message": "Anyone can refund."}]',0,'2026-01-05 09:00:00.000000','{"rules": ["M1", "M5"], "cues": "846016b822d54d115c7b"}');
INSERT INTO "reading" VALUES(9,'R7',7,'3c4f9b952fdb6c3096f9','c5f565e372bad6b23684:1',0,2,'[{"at": 0, "rows": 1, "kind": "bug", "severity": "low", "message": "This may be stale.", "confidence": 0.2}, {"at": 1, "rows": 1, "kind": "bug", "severity": "low", "message": "n can be 0.", "replacement": "y = 1 / max(n, 1)"}]',0,'2026-01-05 09:00:00.000000','{"rules": ["M1", "M5"], "cues": "846016b822d54d115c7b"}');
INSERT INTO "reading" VALUES(10,'github:acme/pay#2:',8,'47506563714d83b8bd8f','c0acbbcdfafc20627c69:1',0,1,'[]',0,'2026-01-05 09:00:00.000000','{"rules": ["M10", "M1", "M5"], "cues": "ae7f3cfd6e6f1a8f7f43"}');
INSERT INTO "reading" VALUES(11,'github:acme/pay#2:',8,'d6de2dc8731f22fcc8c5','034961d4e769d2a4636a:1',0,2,'[]',0,'2026-01-05 09:00:00.000000','{"rules": ["M10", "M1", "M5"], "cues": "ae7f3cfd6e6f1a8f7f43"}');
INSERT INTO "reading" VALUES(12,'github:acme/pay#2:',9,'8241d7c8d3a1d6b329e4','f9a87c8470d46afc539b:1',0,1,'[]',0,'2026-01-05 09:00:00.000000','{"rules": ["M10", "M1", "M5"], "cues": "ae7f3cfd6e6f1a8f7f43"}');
INSERT INTO "reading" VALUES(13,'github:acme/pay#2:',9,'d6de2dc8731f22fcc8c5','a7178784169c81861b60:1',0,3,'[]',0,'2026-01-05 09:00:00.000000','{"rules": ["M10", "M1", "M5"], "cues": "ae7f3cfd6e6f1a8f7f43"}');
CREATE TABLE review (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	status VARCHAR NOT NULL, 
	error VARCHAR, 
	label VARCHAR NOT NULL, 
	title VARCHAR, 
	link JSON, 
	sha VARCHAR, 
	repo VARCHAR, 
	subject VARCHAR NOT NULL, 
	previous_id INTEGER, 
	requester VARCHAR NOT NULL, 
	channel VARCHAR, 
	conversation VARCHAR, 
	thread VARCHAR, 
	url VARCHAR, 
	voice VARCHAR NOT NULL, 
	use_memory BOOLEAN NOT NULL, 
	model VARCHAR, 
	risk INTEGER NOT NULL, 
	report JSON NOT NULL, 
	tokens INTEGER NOT NULL, 
	ceiling INTEGER NOT NULL, 
	resume_at DATETIME, 
	published_url VARCHAR, 
	created_at DATETIME NOT NULL
);
INSERT INTO "review" VALUES(1,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R1',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',10,'{"files": [{"path": "app/users.py", "read_by": "model", "skipped": null, "unread": false, "recalled": [], "rules": "", "checked": ""}], "memory": "on", "in_scope": 0, "recalled": [], "unchecked": [], "rules": {"in_scope": 0, "checked": 0, "partly": 0}, "read_earlier": [], "versions": {}, "other_repos": 0, "dropped": 0, "gone": [], "fixed": [], "unasked": 0, "can_continue": false, "model_failed": false, "diff_alone": null}',1026,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(2,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R2',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',10,'{"files": [{"path": "scripts/a.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"], "rules": "1,5", "checked": "1,5"}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "rules": {"in_scope": 2, "checked": 2, "partly": 0}, "read_earlier": [], "versions": {}, "other_repos": 0, "dropped": 0, "gone": [], "fixed": [], "unasked": 0, "can_continue": false, "model_failed": false, "diff_alone": null}',1049,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(3,'complete',NULL,'acme/pay#1','A change','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "1", "url": "https://github.com/acme/pay/pull/1"}','a8b8bb4ea3e65b4b864ab423056a18d5cfc26e25','acme/pay','github:acme/pay#1:',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',56,'{"files": [{"path": "a.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"], "rules": "1,5", "checked": "1,5"}, {"path": "b.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"], "rules": "1,5", "checked": "1,5"}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "rules": {"in_scope": 2, "checked": 2, "partly": 0}, "read_earlier": [], "versions": {}, "other_repos": 0, "dropped": 0, "gone": [], "fixed": [], "unasked": 0, "can_continue": false, "model_failed": false, "diff_alone": null}',1121,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(4,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R4',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',10,'{"files": [{"path": "c.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"], "rules": "1,5", "checked": "1,5"}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "rules": {"in_scope": 2, "checked": 2, "partly": 0}, "read_earlier": [], "versions": {}, "other_repos": 0, "dropped": 0, "gone": [], "fixed": [], "unasked": 0, "can_continue": false, "model_failed": false, "diff_alone": null}',1082,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(5,'complete',NULL,'acme/pay#1','A change','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "1", "url": "https://github.com/acme/pay/pull/1"}','a8b8bb4ea3e65b4b864ab423056a18d5cfc26e25','acme/pay','github:acme/pay#1:',3,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',55,'{"files": [{"path": "a.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"], "rules": "1,5", "checked": "1,5"}, {"path": "b.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"], "rules": "1,5", "checked": "1,5"}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "rules": {"in_scope": 2, "checked": 2, "partly": 0}, "read_earlier": [], "versions": {}, "other_repos": 0, "dropped": 0, "gone": [], "fixed": [], "unasked": 0, "can_continue": false, "model_failed": false, "diff_alone": null}',0,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(6,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R6',NULL,'Ada <U1>','C1',NULL,'1.000001',NULL,'pragmatic',1,'openai/gpt-oss-120b',59,'{"files": [{"path": "jobs/d.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M3", "M1", "M5"], "rules": "1,3,5", "checked": "1,3,5"}, {"path": "app/sums.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"], "rules": "1,5", "checked": "1,5"}], "memory": "on", "in_scope": 3, "recalled": ["M3", "M1", "M5"], "unchecked": [], "rules": {"in_scope": 3, "checked": 3, "partly": 0}, "read_earlier": [], "versions": {"M3": 2}, "other_repos": 0, "dropped": 0, "gone": [], "fixed": [], "unasked": 0, "can_continue": false, "model_failed": false, "diff_alone": null}',1138,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(7,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R7',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',81,'{"files": [{"path": "refunds.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"], "rules": "1,5", "checked": "1,5"}, {"path": "share.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"], "rules": "1,5", "checked": "1,5"}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "rules": {"in_scope": 2, "checked": 2, "partly": 0}, "read_earlier": [], "versions": {}, "other_repos": 0, "dropped": 0, "gone": [], "fixed": [], "unasked": 0, "can_continue": false, "model_failed": false, "diff_alone": null}',1235,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(8,'complete',NULL,'acme/pay#2','A change','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "2", "url": "https://github.com/acme/pay/pull/2"}','a323a8a641ae13be5daa280c156539f209c63ccc','acme/pay','github:acme/pay#2:',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',55,'{"files": [{"path": "f.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M10", "M1", "M5"], "rules": "1,5,10", "checked": "1,5,10"}], "memory": "on", "in_scope": 3, "recalled": ["M10", "M1", "M5"], "unchecked": [], "rules": {"in_scope": 3, "checked": 3, "partly": 0}, "read_earlier": [], "versions": {}, "other_repos": 0, "dropped": 0, "gone": [], "fixed": [], "unasked": 0, "can_continue": false, "model_failed": false, "diff_alone": null}',1092,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(9,'complete',NULL,'acme/pay#2','A change','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "2", "url": "https://github.com/acme/pay/pull/2"}','8508dfb4cc63fedffb378052bcd0e4757427485c','acme/pay','github:acme/pay#2:',8,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',0,'{"files": [{"path": "f.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M10", "M1", "M5"], "rules": "1,5,10", "checked": "1,5,10"}], "memory": "on", "in_scope": 3, "recalled": ["M10", "M1", "M5"], "unchecked": [], "rules": {"in_scope": 3, "checked": 3, "partly": 0}, "read_earlier": [], "versions": {}, "other_repos": 0, "dropped": 0, "gone": [12], "fixed": [12], "unasked": 0, "can_continue": false, "model_failed": false, "diff_alone": null}',1096,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
CREATE TABLE spend (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	use VARCHAR NOT NULL, 
	repo VARCHAR, 
	tokens_in INTEGER NOT NULL, 
	tokens_out INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "spend" VALUES(1,'2026-01-05 09:00:00.000000','review','acme/pay',1022,4);
INSERT INTO "spend" VALUES(2,'2026-01-05 09:00:00.000000','review','acme/pay',1045,4);
INSERT INTO "spend" VALUES(3,'2026-01-05 09:00:00.000000','review','acme/pay',1073,48);
INSERT INTO "spend" VALUES(4,'2026-01-05 09:00:00.000000','review','acme/pay',1034,48);
INSERT INTO "spend" VALUES(5,'2026-01-05 09:00:00.000000','review','acme/pay',1087,51);
INSERT INTO "spend" VALUES(6,'2026-01-05 09:00:00.000000','review','acme/pay',1081,154);
INSERT INTO "spend" VALUES(7,'2026-01-05 09:00:00.000000','review','acme/pay',1088,4);
INSERT INTO "spend" VALUES(8,'2026-01-05 09:00:00.000000','review','acme/pay',1092,4);
CREATE TABLE state (
	"key" VARCHAR NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "state" VALUES('ledger','{"identity": "3972a98f4143112e", "salt": "5870decf466c4ef75ae80e9a430745b5"}');
INSERT INTO "state" VALUES('model budget','{"model": "openai/gpt-oss-120b", "configured": 100000000, "learned": {"answered": true, "tokens_per_minute": null, "requests_per_minute": null, "context": 131072, "context_until": 0.0, "output": 65536, "output_until": 0.0, "refused": [], "refused_until": 0.0, "blocked_until": 0.0, "outside": 0, "outside_until": 0.0}, "spent": {"1767603661": [40522, 8]}, "line": []}');
INSERT INTO "state" VALUES('imported:||','{"|||AGENTS.md": {"name": "AGENTS.md", "learned": false, "declined": false, "declined_rules": [], "passed_over": []}}');
INSERT INTO "state" VALUES('imports','{"last": 1}');
INSERT INTO "state" VALUES('import:1','{"number": 1, "person": "Ada <U1>", "at": "2026-01-05T09:00:00Z", "summary": "1 new memory", "repo": null, "conversation": null, "syncing": false, "began_following": false, "added": [5], "fingerprints": {"5": "dedf0bb633c1"}, "edited": [], "removed": [], "states": {"|||AGENTS.md": null}}');
INSERT INTO "state" VALUES('imports-with-copies','{"numbers": []}');
INSERT INTO "state" VALUES('channel:C1','{"repo": "acme/pay"}');
INSERT INTO "state" VALUES('team','{"forgetters": ["U1"], "first_channel": "C1"}');
CREATE TABLE turn (
	id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	channel VARCHAR NOT NULL, 
	thread VARCHAR NOT NULL, 
	speaker VARCHAR, 
	text VARCHAR NOT NULL, 
	about JSON NOT NULL, 
	aside BOOLEAN NOT NULL, 
	at DATETIME NOT NULL, effect VARCHAR, offer INTEGER, 
	PRIMARY KEY (id)
);
CREATE TABLE verdict (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	finding INTEGER NOT NULL, 
	click INTEGER NOT NULL, 
	person_id VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	verdict VARCHAR NOT NULL, 
	reason VARCHAR, 
	note VARCHAR, 
	repo VARCHAR, 
	kind VARCHAR NOT NULL, 
	conversation VARCHAR, 
	at DATETIME NOT NULL, 
	created INTEGER, 
	confirmed JSON NOT NULL, 
	against JSON NOT NULL, 
	mute INTEGER
, reach VARCHAR DEFAULT 'place' NOT NULL);
INSERT INTO "verdict" VALUES(1,1,1,'U1','Ada <U1>','accept',NULL,NULL,'acme/pay','logging',NULL,'2026-01-05 09:00:00.000000',1,'{}','[]',NULL,'place');
INSERT INTO "verdict" VALUES(2,2,2,'U1','Ada <U1>','reject','other','Fine in scripts.','acme/pay','logging',NULL,'2026-01-05 09:00:00.000000',6,'{}','["M1"]',NULL,'place');
INSERT INTO "verdict" VALUES(3,3,3,'U1','Ada <U1>','reject','not_relevant',NULL,'acme/pay','naming',NULL,'2026-01-05 09:00:00.000000',7,'{}','[]',9,'place');
INSERT INTO "verdict" VALUES(4,5,5,'U1','Ada <U1>','reject','not_relevant',NULL,'acme/pay','naming',NULL,'2026-01-05 09:00:00.000000',8,'{}','[]',9,'place');
CREATE TABLE watch (
	repo VARCHAR NOT NULL, 
	forge VARCHAR NOT NULL, 
	post VARCHAR NOT NULL, 
	channel VARCHAR, 
	conversation VARCHAR, 
	status VARCHAR NOT NULL, 
	daily_tokens INTEGER, 
	added_by VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	pulls_cursor VARCHAR NOT NULL, 
	comments_cursor VARCHAR NOT NULL, 
	error VARCHAR, memory_file BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (repo)
);
INSERT INTO "watch" VALUES('acme/pay','github','accepted','C1',NULL,'high',NULL,'Ada <U1>','2026-01-05 09:00:00.000000','[{"etag":"W/\"1c62cdd51ed5fc3a4a402a1880d089acd487836b\"","newest":1798602663.0,"seen":{"10010001":[1798602663.0,"4118d68b502c"]},"since":0}]','[{"etag":"W/\"909355a9c358e4bf2e239efd0d6f2d4719f531ee\"","newest":0,"seen":{},"since":0},{"etag":"W/\"909355a9c358e4bf2e239efd0d6f2d4719f531ee\"","newest":0,"seen":{},"since":0},{"etag":"W/\"1c62cdd51ed5fc3a4a402a1880d089acd487836b\"","newest":1798602663.0,"seen":{"10010001":[1798602663.0,"f0f025ccda5b"]},"since":0},{"etag":"","newest":1798602663.0,"seen":{},"since":0}]',NULL,0);
CREATE INDEX ix_diff_created_at ON diff (created_at);
CREATE INDEX ix_finding_history ON finding (topic, repo);
CREATE INDEX ix_finding_lead ON finding (lead);
CREATE INDEX ix_finding_number ON finding (number);
CREATE INDEX ix_finding_review_id ON finding (review_id);
CREATE INDEX ix_history_memory_id ON history (memory_id);
CREATE INDEX ix_job_done ON job (done);
CREATE INDEX ix_memory_import_key ON memory (import_key);
CREATE INDEX ix_memory_revision ON memory (revision);
CREATE INDEX ix_reading_created_at ON reading (created_at);
CREATE INDEX ix_reading_subject ON reading (subject);
CREATE INDEX ix_review_created_at ON review (created_at);
CREATE INDEX ix_review_subject ON review (subject);
CREATE INDEX ix_review_thread ON review (thread);
CREATE INDEX ix_verdict_click ON verdict (click);
CREATE INDEX ix_verdict_created ON verdict (created);
CREATE INDEX ix_verdict_finding ON verdict (finding);
CREATE INDEX ix_verdict_mute ON verdict (kind, repo);
CREATE INDEX ix_proposal_key ON proposal ("key");
CREATE INDEX ix_pull_comment_pull ON pull_comment (pull);
CREATE INDEX ix_audit_repo ON audit (repo);
CREATE INDEX ix_audit_evidence_memory_id ON audit_evidence (memory_id);
CREATE INDEX ix_turn_at ON turn (at);
CREATE INDEX ix_turn_thread ON turn (thread);
CREATE INDEX ix_turn_key ON turn ("key");
CREATE INDEX ix_offer_thread ON offer (thread);
CREATE INDEX ix_offer_at ON offer (at);
CREATE INDEX ix_post_message ON post (ts);
CREATE INDEX ix_move_finding ON move (finding);
CREATE INDEX ix_pull_repo ON pull (repo);
CREATE INDEX ix_pull_state ON pull (state);
CREATE INDEX ix_spend_at ON spend (at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('review',9);
INSERT INTO "sqlite_sequence" VALUES('finding',14);
INSERT INTO "sqlite_sequence" VALUES('memory',11);
INSERT INTO "sqlite_sequence" VALUES('verdict',4);
INSERT INTO "sqlite_sequence" VALUES('proposal',1);
INSERT INTO "sqlite_sequence" VALUES('offer',1);
COMMIT;
