PRAGMA application_id = 1414089804; -- "TILL"
PRAGMA user_version = 1;

-- The setup, and what the last sync learnt.
CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- One numbering each. New orders go into the one that is not retired.
CREATE TABLE ledgers (
    ledger   TEXT PRIMARY KEY,
    last_seq INTEGER NOT NULL DEFAULT 0, -- the highest known to be taken, by any copy of the file
    sent_seq INTEGER NOT NULL DEFAULT 0, -- the highest that the server is expected to have seen
    retired  INTEGER NOT NULL DEFAULT 0
);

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
CREATE INDEX records_pending ON records (id, biz_time) WHERE status = 'pending';
CREATE INDEX records_pending_since ON records (biz_time) WHERE status = 'pending';
CREATE INDEX records_dead ON records (id) WHERE status = 'dead';
CREATE INDEX records_closes ON records (id) WHERE type = 'close';
CREATE INDEX records_by_number ON records (order_no);
CREATE INDEX records_by_order ON records (order_id);
CREATE INDEX records_by_time ON records (biz_time);
CREATE INDEX records_by_sale ON records (sale_id) WHERE sale_id IS NOT NULL;
CREATE INDEX records_by_member ON records (member) WHERE member IS NOT NULL;

-- Each order as it stands: its latest version, at the first version's time.
CREATE VIEW orders AS
SELECT origin.id, origin.ledger, origin.seq, origin.order_no, origin.biz_time, origin.sale_id,
       origin.status, latest.type, latest.pay_method, latest.amount_minor, latest.version,
       latest.member, latest.document
FROM records AS origin
CROSS JOIN records AS latest ON latest.id =
    (SELECT max(id) FROM records WHERE order_id = origin.id AND written_off IS NULL)
WHERE origin.order_id = origin.id AND origin.written_off IS NULL;

-- What has been paid off each order, at the till or by a refund to the account.
CREATE VIEW debts AS
SELECT sale.*,
       (SELECT coalesce(sum(amount_minor), 0) FROM records
        WHERE sale_id = sale.id AND type = 'settlement' AND written_off IS NULL) AS settled_minor,
       (SELECT coalesce(sum(amount_minor), 0) FROM orders
        WHERE sale_id = sale.id AND type = 'refund' AND pay_method = 'credit') AS refunded_minor
FROM orders AS sale;

CREATE TABLE members (member TEXT PRIMARY KEY, allowance_minor INTEGER NOT NULL) WITHOUT ROWID;

-- Balances are never stored, so they cannot drift from the ledger.
CREATE VIEW balances AS
SELECT member, allowance_minor, allowance_minor -
    (SELECT coalesce(sum(iif(type = 'refund', -amount_minor, amount_minor)), 0) FROM orders
     WHERE id IN (SELECT order_id FROM records WHERE member = members.member)
       AND member = members.member AND pay_method = 'prepaid') AS left_minor
FROM members;

-- The store's stock as the server last gave it.
CREATE TABLE levels (sku TEXT PRIMARY KEY, level INTEGER NOT NULL) WITHOUT ROWID;

-- What each record takes (below 0) or returns. An open move is not in `levels` yet.
CREATE TABLE moves (
    record_id INTEGER NOT NULL,
    sale_id   INTEGER NOT NULL, -- the reservation that it stands or falls with
    sku       TEXT NOT NULL,
    quantity  INTEGER NOT NULL,
    state     TEXT NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'decided', 'lost')),
    PRIMARY KEY (record_id, sku)
) WITHOUT ROWID;
CREATE INDEX moves_by_sale ON moves (sale_id);
CREATE INDEX moves_open ON moves (sku, quantity) WHERE state = 'open';

CREATE VIEW stock AS
SELECT sku, level, level + (SELECT coalesce(sum(quantity), 0) FROM moves
                            WHERE sku = levels.sku AND state = 'open') AS available
FROM levels;
