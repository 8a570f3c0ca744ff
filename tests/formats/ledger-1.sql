PRAGMA application_id = 1414089804;
PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN TRANSACTION;
CREATE TABLE ledgers (
    ledger   TEXT PRIMARY KEY,
    last_seq INTEGER NOT NULL DEFAULT 0, -- the highest known to be taken, by any copy of the file
    sent_seq INTEGER NOT NULL DEFAULT 0, -- the highest that the server is expected to have seen
    retired  INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "ledgers" VALUES('15975b54d2b1',12,8,0);
CREATE TABLE levels (sku TEXT PRIMARY KEY, level INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "levels" VALUES('TEA',10);
CREATE TABLE members (member TEXT PRIMARY KEY, allowance_minor INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "members" VALUES('M1',5000);
INSERT INTO "members" VALUES('M2',500);
CREATE TABLE moves (
    record_id INTEGER NOT NULL,
    sale_id   INTEGER NOT NULL, -- the reservation that it stands or falls with
    sku       TEXT NOT NULL,
    quantity  INTEGER NOT NULL,
    state     TEXT NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'decided', 'lost')),
    PRIMARY KEY (record_id, sku)
) WITHOUT ROWID;
INSERT INTO "moves" VALUES(1,1,'TEA',-2,'open');
INSERT INTO "moves" VALUES(9,1,'TEA',1,'open');
CREATE TABLE records (
    id           INTEGER PRIMARY KEY, -- the order of writing, across ledgers
    ledger       TEXT NOT NULL,
    seq          INTEGER NOT NULL,
    idem_key     TEXT NOT NULL UNIQUE,
    type         TEXT NOT NULL,
    order_no     TEXT,
    version      INTEGER NOT NULL,
    amount_minor INTEGER NOT NULL,
    pay_method   TEXT,
    member       TEXT,
    biz_time     INTEGER NOT NULL,
    order_id     INTEGER, -- of a version of an order: the id of version 1
    sale_id      INTEGER, -- of a settlement or refund: the sale that it is for
    document     TEXT NOT NULL, -- the JSON that is uploaded
    status       TEXT NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'synced', 'dead')),
    problem      TEXT,    -- why the server rejected it
    written_off  TEXT,    -- a person's reason
    written_off_after INTEGER, -- the last id at that time, which places it in a shift
    UNIQUE (ledger, seq)
);
INSERT INTO "records" VALUES(1,'15975b54d2b1',1,'S1:T1:15975b54d2b1:1','sale','A1',1,1250,'cash',NULL,1583056800000,1,NULL,'{"seq":1,"biz_time":1583056800000,"type":"sale","order_no":"A1","amount_minor":1250,"pay_method":"cash","items":[{"sku":"TEA","quantity":2}]}','synced',NULL,NULL,NULL);
INSERT INTO "records" VALUES(2,'15975b54d2b1',2,'S1:T1:15975b54d2b1:2','sale','A2',1,900,'online',NULL,1583056800000,2,NULL,'{"seq":2,"biz_time":1583056800000,"type":"sale","order_no":"A2","amount_minor":900,"pay_method":"online","payment_no":"P2"}','synced',NULL,NULL,NULL);
INSERT INTO "records" VALUES(3,'15975b54d2b1',3,'S1:T1:15975b54d2b1:3','credit','A3',1,5500,'credit',NULL,1583056800000,3,NULL,'{"seq":3,"biz_time":1583056800000,"type":"credit","order_no":"A3","amount_minor":5500,"pay_method":"credit"}','synced',NULL,NULL,NULL);
INSERT INTO "records" VALUES(4,'15975b54d2b1',4,'S1:T1:15975b54d2b1:4','sale','A4',1,300,'prepaid','M1',1583056800000,4,NULL,'{"seq":4,"biz_time":1583056800000,"type":"sale","order_no":"A4","amount_minor":300,"pay_method":"prepaid","member":"M1"}','synced',NULL,NULL,NULL);
INSERT INTO "records" VALUES(5,'15975b54d2b1',5,'S1:T1:15975b54d2b1:5','sale','A5',1,13,'cash',NULL,1583056800000,5,NULL,'{"seq":5,"biz_time":1583056800000,"type":"sale","order_no":"A5","amount_minor":13,"pay_method":"cash"}','dead','unwelcome',NULL,NULL);
INSERT INTO "records" VALUES(6,'15975b54d2b1',6,'S1:T1:15975b54d2b1:6','sale','A6',1,17,'cash',NULL,1583056800000,6,NULL,'{"seq":6,"biz_time":1583056800000,"type":"sale","order_no":"A6","amount_minor":17,"pay_method":"cash"}','dead','unwelcome','training',6);
INSERT INTO "records" VALUES(7,'15975b54d2b1',7,'S1:T1:15975b54d2b1:7','settlement','A3',1,1500,'cash',NULL,1583056800000,NULL,3,'{"seq":7,"biz_time":1583056800000,"type":"settlement","order_no":"A3","amount_minor":1500,"pay_method":"cash","order_seq":3,"order_ledger":"15975b54d2b1"}','synced',NULL,NULL,NULL);
INSERT INTO "records" VALUES(8,'15975b54d2b1',8,'S1:T1:15975b54d2b1:8','close',NULL,1,0,NULL,NULL,1583056800000,NULL,NULL,'{"seq":8,"biz_time":1583056800000,"type":"close","amount_minor":0,"day":"2020-03-01","float_minor":0,"counted_minor":2763,"methods":{"cash":{"sales_count":2,"sales_minor":1263,"refund_count":0,"refund_minor":0},"credit":{"sales_count":1,"sales_minor":5500,"refund_count":0,"refund_minor":0},"online":{"sales_count":1,"sales_minor":900,"refund_count":0,"refund_minor":0},"prepaid":{"sales_count":1,"sales_minor":300,"refund_count":0,"refund_minor":0}},"settled_cash_minor":1500,"amended_cash_minor":0,"first_seq":1,"last_seq":7,"parts":0,"orders":[[1,"A1","sale","cash",1250,1],[2,"A2","sale","online",900,1],[3,"A3","credit","credit",5500,1],[4,"A4","sale","prepaid",300,1],[5,"A5","sale","cash",13,1]],"dead_count":1,"dead":[{"ledger":"15975b54d2b1","seq":5,"order_no":"A5","amount_minor":13,"reason":"unwelcome"}],"written_off":[{"ledger":"15975b54d2b1","seq":6,"order_no":"A6","amount_minor":17,"reason":"training"}]}','synced',NULL,NULL,NULL);
INSERT INTO "records" VALUES(9,'15975b54d2b1',9,'S1:T1:15975b54d2b1:9','refund','R1',1,250,'cash',NULL,1583056800000,9,1,'{"seq":9,"biz_time":1583056800000,"type":"refund","order_no":"R1","amount_minor":250,"pay_method":"cash","items":[{"sku":"TEA","quantity":1}],"refund_of":"A1"}','pending',NULL,NULL,NULL);
INSERT INTO "records" VALUES(10,'15975b54d2b1',10,'S1:T1:15975b54d2b1:10','sale','A2',2,1000,'online',NULL,1583056800000,2,NULL,'{"seq":10,"biz_time":1583056800000,"type":"sale","order_no":"A2","amount_minor":1000,"pay_method":"online","payment_no":"P2","version":2}','pending',NULL,NULL,NULL);
INSERT INTO "records" VALUES(11,'15975b54d2b1',11,'S1:T1:15975b54d2b1:11','sale','A7',1,700,'cash',NULL,1583056800000,11,NULL,'{"seq":11,"biz_time":1583056800000,"type":"sale","order_no":"A7","amount_minor":700,"pay_method":"cash"}','pending',NULL,NULL,NULL);
INSERT INTO "records" VALUES(12,'15975b54d2b1',12,'S1:T1:15975b54d2b1:12','void','A7',2,0,'cash',NULL,1583056800000,11,NULL,'{"seq":12,"biz_time":1583056800000,"type":"void","order_no":"A7","amount_minor":0,"pay_method":"cash","version":2}','pending',NULL,NULL,NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "settings" VALUES('currency_digits','2');
INSERT INTO "settings" VALUES('day_start','00:00');
INSERT INTO "settings" VALUES('stock_ms',1798233201307);
INSERT INTO "settings" VALUES('stock_tag','1');
INSERT INTO "settings" VALUES('store_id','S1');
INSERT INTO "settings" VALUES('sync_problem',NULL);
INSERT INTO "settings" VALUES('synced_ms',1798233201308);
INSERT INTO "settings" VALUES('terminal_id','T1');
INSERT INTO "settings" VALUES('timezone','UTC');
INSERT INTO "settings" VALUES('url','http://127.0.0.1:37535');
CREATE INDEX records_pending ON records (id, biz_time) WHERE status = 'pending';
CREATE INDEX records_pending_since ON records (biz_time) WHERE status = 'pending';
CREATE INDEX records_dead ON records (id) WHERE status = 'dead';
CREATE INDEX records_closes ON records (id) WHERE type = 'close';
CREATE INDEX records_by_number ON records (order_no);
CREATE INDEX records_by_order ON records (order_id);
CREATE INDEX records_by_time ON records (biz_time);
CREATE INDEX records_by_sale ON records (sale_id) WHERE sale_id IS NOT NULL;
CREATE INDEX records_by_member ON records (member) WHERE member IS NOT NULL;
CREATE VIEW orders AS
SELECT origin.id, origin.ledger, origin.seq, origin.order_no, origin.biz_time, origin.sale_id,
       origin.status, latest.type, latest.pay_method, latest.amount_minor, latest.version,
       latest.member, latest.document
FROM records AS origin
CROSS JOIN records AS latest ON latest.id =
    (SELECT max(id) FROM records WHERE order_id = origin.id AND written_off IS NULL)
WHERE origin.order_id = origin.id AND origin.written_off IS NULL;
CREATE VIEW debts AS
SELECT sale.*,
       (SELECT coalesce(sum(amount_minor), 0) FROM records
        WHERE sale_id = sale.id AND type = 'settlement' AND written_off IS NULL) AS settled_minor,
       (SELECT coalesce(sum(amount_minor), 0) FROM orders
        WHERE sale_id = sale.id AND type = 'refund' AND pay_method = 'credit') AS refunded_minor
FROM orders AS sale;
CREATE VIEW balances AS
SELECT member, allowance_minor, allowance_minor -
    (SELECT coalesce(sum(iif(type = 'refund', -amount_minor, amount_minor)), 0) FROM orders
     WHERE id IN (SELECT order_id FROM records WHERE member = members.member)
       AND member = members.member AND pay_method = 'prepaid') AS left_minor
FROM members;
CREATE INDEX moves_by_sale ON moves (sale_id);
CREATE INDEX moves_open ON moves (sku, quantity) WHERE state = 'open';
CREATE VIEW stock AS
SELECT sku, level, level + (SELECT coalesce(sum(quantity), 0) FROM moves
                            WHERE sku = levels.sku AND state = 'open') AS available
FROM levels;
COMMIT;
