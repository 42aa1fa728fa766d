BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0005');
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
INSERT INTO "audit_cache" VALUES('acme/pay','mirror','{"release": "0cee97c41e9fd5d0", "versions": {"stamp.py": "e414dd378dec"}, "hits": {"8e5cd0a490daca78": {}, "d5d7111987d71d33": {}, "f8ed912b97bce932": {"stamp.py": [2]}}, "sightings": {"found_in": {}, "own": [], "foreign": []}, "at": "2026-01-05T09:00:00+00:00"}');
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
INSERT INTO "audit_evidence" VALUES(1,1,'acme/pay','2026-01-05 09:00:00.000000','8e5cd0a490daca78',0,'[]',0);
INSERT INTO "audit_evidence" VALUES(2,6,'acme/pay','2026-01-05 09:00:00.000000',NULL,0,'["00d65623a9d62641"]',0);
INSERT INTO "audit_evidence" VALUES(3,10,'acme/pay','2026-01-05 09:00:00.000000','f8ed912b97bce932',1,'[]',0);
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
, side VARCHAR DEFAULT 'new' NOT NULL, end_line INTEGER, confidence FLOAT, replacement VARCHAR, waiver VARCHAR, secret VARCHAR);
INSERT INTO "finding" VALUES(1,1,1,1,1,'acme/pay',NULL,'app/users.py',2,'python','print(user)','8d607186f3e55e9f49ec','a4ba2e75223caab8fffd','python-print','logging','low','`print()` is left in, so this output has no level and never reaches the logs.','Use a logger, such as `logger.info(...)`, or remove the line.','Use a logger instead of print() in application code.','[]','check','python-print','open',NULL,NULL,0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(2,2,2,1,2,'acme/pay',NULL,'scripts/a.py',2,'python','print(user)','a47349dcf1f8628ace78','a4ba2e75223caab8fffd','python-print','logging','low','`print()` is left in, so this output has no level and never reaches the logs.','Use a logger, such as `logger.info(...)`, or remove the line.','Use a logger instead of print() in application code.','["M1"]','check','python-print','open',NULL,NULL,0,0,1,1,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(3,3,3,1,3,'acme/pay',NULL,'a.py',1,'python','tmp = 1','3ff0ea3b4a22c1365410','1f41162f6dc94d40f880','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(4,4,4,1,3,'acme/pay',NULL,'b.py',1,'python','eval(x)','1f2512cdeb7613ff2409','43aec61ea49223f19b47','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(5,5,5,1,4,'acme/pay',NULL,'c.py',1,'python','tmp = 2','6c2c828db67cd5d8b523','a8dbd4f9f94faec14e59','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,1,0,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(6,3,3,0,5,'acme/pay',NULL,'a.py',1,'python','tmp = 1','3ff0ea3b4a22c1365410','1f41162f6dc94d40f880','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'dismissed',NULL,'Ada',0,0,2,0,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(7,4,4,0,5,'acme/pay',NULL,'b.py',1,'python','eval(x)','1f2512cdeb7613ff2409','43aec61ea49223f19b47','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,1,0,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(8,6,6,1,6,'acme/pay',NULL,'jobs/d.py',1,'python','tmp = sleep(1)','1f77972b63d1082bb76c','3b7398511b4b1ae73833','M3','other','medium','Inject the clock ☂.',NULL,NULL,'["M3"]','check','M3','open',NULL,NULL,0,0,0,0,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(9,7,7,1,6,'acme/pay',NULL,'jobs/d.py',1,'python','tmp = sleep(1)','1f77972b63d1082bb76c','3b7398511b4b1ae73833','naming','naming','low','This name says little.',NULL,NULL,'[]','model',NULL,'muted','M9',NULL,0,0,2,0,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(10,8,8,1,6,'acme/pay',NULL,'app/sums.py',2,'python','return eval(formula)','24010d300a312e4171a7','6e19cbe0ecfd1c403719','python-eval','security','high','`eval` runs a value as code, so whoever controls that value controls the process.','Parse the value with `ast.literal_eval` or `json.loads`, or look it up in a table.','Never pass a variable to eval(); parse the value instead.','[]','check','python-eval','open',NULL,NULL,0,0,1,0,'new',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(11,9,9,1,7,'acme/pay',NULL,'refunds.py',2,'python','require_admin(user)','dddbd3db6a7092fba0d2','7ac83e6fa10ecf8b6283','auth','auth','critical','Anyone can refund.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,0,0,'old',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(12,10,10,1,7,'acme/pay',NULL,'share.py',1,'python','n = count()','5272b2f6ca695577e1f0','c7cbc8db372939e16a0b','bug','bug','low','This may be stale.',NULL,NULL,'[]','model',NULL,'doubtful',NULL,NULL,0,0,0,0,'new',NULL,0.2,NULL,NULL,NULL);
INSERT INTO "finding" VALUES(13,11,11,1,7,'acme/pay',NULL,'share.py',2,'python','y = 1 / n','de7182e648cbd1610cfa','c7cbc8db372939e16a0b','bug','bug','low','n can be 0.',NULL,NULL,'[]','model',NULL,'open',NULL,NULL,0,0,0,0,'new',2,NULL,'y = 1 / max(n, 1)',NULL,NULL);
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
INSERT INTO "job" VALUES('command:1','request','U1','{"key": "command:1", "route": "command", "user": "U1", "origin": {"channel": "C1", "thread": null, "message": null, "ephemeral": false, "response_url": null, "modal": null, "home": null}, "shared": false, "overheard": false, "handler": "", "text": "help", "value": "", "fields": {}, "files": []}',0,0,'{}',0,'2026-01-05 08:59:59.999999');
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
, said_by VARCHAR, until DATETIME);
INSERT INTO "memory" VALUES(1,'convention','Use a logger instead of print() in application code.',NULL,'acme/pay','[]','python',NULL,'Ada <U1>','F1 in review R1',NULL,'logging','python-print','null',1,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["f729789cbed032edf58401ff3fd146b2"]',1,0,1,6,1,1,0,0,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(2,'','',NULL,NULL,'[]',NULL,NULL,'',NULL,NULL,NULL,NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,'Ada <U1>','["f64d1e8a5350e84f7ac9b257b801e50d", "c6aab06001ad6851899b6952e9c6ebcc"]',2,0,3,0,0,0,0,0,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(3,'convention','Inject the clock ☂.','Slow.',NULL,'["jobs/**"]',NULL,NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'{"language": "python", "pattern": "sleep($$$)", "unless": null, "by_name": false, "instead": null, "within": null}',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["629eed1e91bf5ff9bac17e0e11ec6ca6", "e57d2f97d722eb33aae28496c1795d8c"]',2,0,5,1,1,0,0,0,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(4,'incident','Ours alone.',NULL,NULL,'[]',NULL,'G1','Ada <U1>',NULL,NULL,NULL,NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["e220ae771aa594af2c6197ae66e79283"]',1,0,6,0,0,0,0,0,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(5,'convention','Always write tests.',NULL,NULL,'[]',NULL,NULL,'Ada <U1>','AGENTS.md:1',NULL,NULL,NULL,'null',NULL,'|||AGENTS.md','edd20e2aaa396943b02fe00ab739c5e0',0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["edd20e2aaa396943b02fe00ab739c5e0"]',1,0,7,6,0,0,0,0,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(6,'exception','Fine in scripts.','Rejected the logging finding at scripts/a.py:2 (another reason), which cited M1.','acme/pay','["scripts/**"]','python',NULL,'Ada <U1>','F2 in review R2',NULL,'logging','python-print','null',2,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["2c7988e4b0155d5c525dc3e9eda29a98"]',1,0,8,0,0,0,0,0,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(7,'decision','Rejected the naming finding at a.py:1 (not relevant): This name says little.',NULL,'acme/pay','[]','python',NULL,'Ada <U1>','F3 in acme/pay#1','https://github.com/acme/pay/pull/1','naming',NULL,'null',3,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["778d2966fb2c78c415f2348291543838"]',1,0,9,0,0,0,0,0,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(8,'decision','Rejected the naming finding at c.py:1 (not relevant): This name says little.',NULL,'acme/pay','[]','python',NULL,'Ada <U1>','F5 in review R4',NULL,'naming',NULL,'null',5,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["8de5161a7a4f70049a0e93d1680d3b90"]',1,0,10,0,0,0,0,0,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(9,'mute','Mute minor naming findings: two were rejected as not relevant.',NULL,'acme/pay','[]',NULL,NULL,'Ada <U1>','F3 and F5 in review R4',NULL,'naming',NULL,'null',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["c83f0dc7c6629ed6efc7f64fdb3f0870"]',1,0,11,0,0,0,1,0,NULL,NULL,NULL);
INSERT INTO "memory" VALUES(10,'convention','Never call `datetime.utcnow()`.',NULL,'acme/pay','[]',NULL,NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'{"language": "python", "pattern": "datetime.utcnow($$$)", "unless": null, "by_name": true, "instead": null, "within": null}',NULL,NULL,NULL,0,0,0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000',NULL,NULL,NULL,'["7a158052b8999bcd64babc935ba3de1c"]',1,0,12,0,0,0,0,0,NULL,'Grace <U2>','2125-12-12 09:00:00.000000');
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
INSERT INTO "offer" VALUES(1,'C1','1.000001','Ada <U1>','{"action": "rule", "others": [], "explicit": false, "text": "Emails are sent from a queue.", "review": null, "findings": [], "memories": [], "scopes": [{"repo": "acme/pay", "paths": [], "language": null, "conversation": null}], "paths": null, "reason": "other", "type": "convention", "rationale": null, "until": null, "tidier": null, "said_by": null, "source": null, "source_url": null}',NULL,NULL,'2026-01-05 09:00:00.000000');
CREATE TABLE outcome (
	finding INTEGER NOT NULL, 
	outcome VARCHAR NOT NULL, 
	repo VARCHAR, 
	conversation VARCHAR, 
	kind VARCHAR NOT NULL, 
	memory_ids JSON NOT NULL, 
	at DATETIME NOT NULL, 
	PRIMARY KEY (finding)
);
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
INSERT INTO "proposal" VALUES(1,'1c6e340244956652be3e2bca78430a9e','acme/pay','{"draft": {"text": "Store money as integer cents.", "type": "convention", "scope": {"repo": "acme/pay", "paths": [], "language": null, "conversation": null}, "rationale": null, "source": null, "source_url": null, "kind": null, "rule": null, "check": null, "finding": null, "synthetic": false, "said_by": null, "until": null}, "support": "asked twice", "quotes": [{"author": "grace", "text": "Cents, please.", "url": null}], "by_model": false}','Ada <U1>','2026-01-05 09:00:00.000000',NULL,NULL);
CREATE TABLE pull (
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
	gone JSON NOT NULL, 
	verdicts JSON NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "pull" VALUES('github:acme/pay#1','acme/pay','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "1", "url": "https://github.com/acme/pay/pull/1"}','open','a8b8bb4ea3e65b4b864ab423056a18d5cfc26e25',0,NULL,'',NULL,'','','[]','{}','{}');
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
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "reading" VALUES(1,'R2',2,'42e480f0c217a4912f47','005740c0cd04b5254dd3:1',0,2,'[]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(2,'github:acme/pay#1:',3,'7183da0820c25baa6a0f','352b5731681dcb6a796e:1',0,1,'[]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(3,'github:acme/pay#1:',3,'c3f6e4c29116c656a9f9','69a30772c555017acbe2:1',0,1,'[{"at": 0, "rows": 1, "kind": "naming", "severity": "low", "message": "This name says little."}]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(4,'R4',4,'db262a6b547b66cc1b11','c7a00855e80efabc1c60:1',0,1,'[{"at": 0, "rows": 1, "kind": "naming", "severity": "low", "message": "This name says little."}]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(5,'R6',6,'617c94bd8844cf9af779','84787a91d1389b3f1714:1',0,2,'[]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(6,'R6',6,'3068fc25df439b586daf','0f5bbcdfc882a65493dc:1',0,1,'[{"at": 0, "rows": 1, "kind": "naming", "severity": "low", "message": "This name says little."}]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(7,'R7',7,'22ad946f74e25929fb62','f7510b8b505e00ca0e3b:1',0,3,'[{"at": 1, "rows": 1, "kind": "auth", "severity": "critical", "message": "Anyone can refund."}]',0,'2026-01-05 09:00:00.000000');
INSERT INTO "reading" VALUES(8,'R7',7,'dc359bc28539bec2a7d6','c5f565e372bad6b23684:1',0,2,'[{"at": 0, "rows": 1, "kind": "bug", "severity": "low", "message": "This may be stale.", "confidence": 0.2}, {"at": 1, "rows": 1, "kind": "bug", "severity": "low", "message": "n can be 0.", "replacement": "y = 1 / max(n, 1)"}]',0,'2026-01-05 09:00:00.000000');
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
INSERT INTO "review" VALUES(1,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R1',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',10,'{"files": [{"path": "app/users.py", "read_by": "model", "skipped": null, "unread": false, "recalled": []}], "memory": "on", "in_scope": 0, "recalled": [], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false, "diff_alone": null}',744,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(2,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R2',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',10,'{"files": [{"path": "scripts/a.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false, "diff_alone": null}',763,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(3,'complete',NULL,'acme/pay#1','A change','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "1", "url": "https://github.com/acme/pay/pull/1"}','a8b8bb4ea3e65b4b864ab423056a18d5cfc26e25','acme/pay','github:acme/pay#1:',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',56,'{"files": [{"path": "a.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}, {"path": "b.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false, "diff_alone": null}',836,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(4,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R4',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',10,'{"files": [{"path": "c.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false, "diff_alone": null}',797,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(5,'complete',NULL,'acme/pay#1','A change','{"forge": "github", "repo": "acme/pay", "kind": "pull", "ref": "1", "url": "https://github.com/acme/pay/pull/1"}','a8b8bb4ea3e65b4b864ab423056a18d5cfc26e25','acme/pay','github:acme/pay#1:',3,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',55,'{"files": [{"path": "a.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}, {"path": "b.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false, "diff_alone": null}',0,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(6,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R6',NULL,'Ada <U1>','C1',NULL,'1.000001',NULL,'pragmatic',1,'openai/gpt-oss-120b',59,'{"files": [{"path": "jobs/d.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5", "M3"]}, {"path": "app/sums.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 3, "recalled": ["M3", "M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false, "diff_alone": null}',847,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
INSERT INTO "review" VALUES(7,'complete',NULL,'paste',NULL,'null',NULL,'acme/pay','R7',NULL,'Ada <U1>',NULL,NULL,NULL,NULL,'pragmatic',1,'openai/gpt-oss-120b',81,'{"files": [{"path": "refunds.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}, {"path": "share.py", "read_by": "model", "skipped": null, "unread": false, "recalled": ["M1", "M5"]}], "memory": "on", "in_scope": 2, "recalled": ["M1", "M5"], "unchecked": [], "other_repos": 0, "dropped": 0, "gone": [], "can_continue": false, "model_failed": false, "diff_alone": null}',954,60000,NULL,NULL,'2026-01-05 09:00:00.000000');
CREATE TABLE state (
	"key" VARCHAR NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "state" VALUES('ledger','{"identity": "ee8547632394c165", "salt": "f12e9327b33481d55e99ab53af91ddd8"}');
INSERT INTO "state" VALUES('model budget','{"model": "openai/gpt-oss-120b", "configured": 100000000, "learned": {"answered": true, "tokens_per_minute": null, "requests_per_minute": null, "context": 131072, "context_until": 0.0, "output": 65536, "output_until": 0.0, "refused": [], "refused_until": 0.0, "blocked_until": 0.0, "outside": 0, "outside_until": 0.0}, "spent": {"1767603661": [28632, 6]}, "line": []}');
INSERT INTO "state" VALUES('imported:||','{"|||AGENTS.md": {"name": "AGENTS.md", "learned": false, "declined": false, "declined_rules": [], "passed_over": []}}');
INSERT INTO "state" VALUES('imports','{"last": 1}');
INSERT INTO "state" VALUES('import:1','{"number": 1, "person": "Ada <U1>", "at": "2026-01-05T09:00:00Z", "summary": "1 new memory", "repo": null, "conversation": null, "syncing": false, "began_following": false, "added": [5], "fingerprints": {"5": "10737cd972e3"}, "edited": [], "removed": [], "states": {"|||AGENTS.md": null}}');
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
	at DATETIME NOT NULL, 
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
);
INSERT INTO "verdict" VALUES(1,1,1,'U1','Ada <U1>','accept',NULL,NULL,'acme/pay','logging',NULL,'2026-01-05 09:00:00.000000',1,'{}','[]',NULL);
INSERT INTO "verdict" VALUES(2,2,2,'U1','Ada <U1>','reject','other','Fine in scripts.','acme/pay','logging',NULL,'2026-01-05 09:00:00.000000',6,'{}','["M1"]',NULL);
INSERT INTO "verdict" VALUES(3,3,3,'U1','Ada <U1>','reject','not_relevant',NULL,'acme/pay','naming',NULL,'2026-01-05 09:00:00.000000',7,'{}','[]',9);
INSERT INTO "verdict" VALUES(4,5,5,'U1','Ada <U1>','reject','not_relevant',NULL,'acme/pay','naming',NULL,'2026-01-05 09:00:00.000000',8,'{}','[]',9);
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
	error VARCHAR, 
	PRIMARY KEY (repo)
);
INSERT INTO "watch" VALUES('acme/pay','github','accepted','C1',NULL,'high',NULL,'Ada <U1>','2026-01-05 09:00:00.000000','[{"etag":"W/\"2532d59106cd3d9601a59ff010cbfdd03661cb3e\"","newest":1798194792.0,"seen":{"10010001":[1798194792.0,"fba8ab0e7974"]}}]','[{"etag":"W/\"909355a9c358e4bf2e239efd0d6f2d4719f531ee\"","newest":0,"seen":{}},{"etag":"W/\"909355a9c358e4bf2e239efd0d6f2d4719f531ee\"","newest":0,"seen":{}}]',NULL);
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
CREATE INDEX ix_pull_repo ON pull (repo);
CREATE INDEX ix_pull_state ON pull (state);
CREATE INDEX ix_pull_comment_pull ON pull_comment (pull);
CREATE INDEX ix_audit_repo ON audit (repo);
CREATE INDEX ix_audit_evidence_memory_id ON audit_evidence (memory_id);
CREATE INDEX ix_turn_thread ON turn (thread);
CREATE INDEX ix_turn_key ON turn ("key");
CREATE INDEX ix_turn_at ON turn (at);
CREATE INDEX ix_offer_thread ON offer (thread);
CREATE INDEX ix_offer_at ON offer (at);
CREATE INDEX ix_post_message ON post (ts);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('review',7);
INSERT INTO "sqlite_sequence" VALUES('finding',13);
INSERT INTO "sqlite_sequence" VALUES('memory',10);
INSERT INTO "sqlite_sequence" VALUES('verdict',4);
INSERT INTO "sqlite_sequence" VALUES('proposal',1);
INSERT INTO "sqlite_sequence" VALUES('offer',1);
COMMIT;
