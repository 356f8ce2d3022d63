import type { ColumnDefinitionBuilder, CreateTableBuilder } from "kysely";
import type { Db, Dialect } from "../schema.ts";

export async function createTables(db: Db, dialect: Dialect): Promise<void> {
  const isSqlite = dialect === "sqlite";
  const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
  const ofPull = (name: string): CreateTableBuilder<string, string> =>
    db.schema.createTable(name).addColumn("repo", "text", required).addColumn("pull", "bigint", required);
  const queue = (name: string): CreateTableBuilder<string, string> =>
    ofPull(name)
      .addColumn("seq", isSqlite ? "integer" : "bigserial", (c) => (isSqlite ? c.autoIncrement() : c).primaryKey())
      .addColumn("lane", "text", required)
      .addColumn("state", "text", required)
      .addColumn("worker", "text")
      .addColumn("not_before", "bigint", required)
      .addColumn("created_at", "bigint", required);

  const statements = [
    queue("runs")
      .addColumn("id", "text", (column) => column.notNull().unique())
      .addColumn("once", "text", (column) => column.unique())
      .addColumn("kind", "text", required)
      .addColumn("asker", "text")
      .addColumn("request_json", "text", required)
      .addColumn("home", "text")
      .addColumn("starts", "integer", required)
      .addColumn("failures", "integer", required)
      .addColumn("interrupt", "text")
      .addColumn("head", "text")
      .addColumn("attempt_json", "text")
      .addColumn("attempt_ends_by", "bigint")
      .addColumn("progress_json", "text")
      .addColumn("roots_json", "text", required)
      .addColumn("remarks_json", "text")
      .addColumn("outcome", "text")
      .addColumn("started_at", "bigint")
      .addColumn("finished_at", "bigint"),
    db.schema.createIndex("runs_by_state").on("runs").columns(["state", "lane", "seq"]),
    db.schema.createIndex("runs_by_asker").on("runs").columns(["asker", "created_at"]),
    queue("messages")
      .addColumn("slot", "text", required)
      .addColumn("digest", "text", required)
      .addColumn("revision", "text")
      .addColumn("message_json", "text")
      .addColumn("tries", "integer", required)
      .addColumn("receipt_json", "text"),
    db.schema.createIndex("messages_by_state").on("messages").columns(["state", "lane", "seq"]),
    db.schema.createIndex("messages_by_slot").on("messages").columns(["repo", "pull", "slot", "seq"]),
    ofPull("pulls")
      .addColumn("state", "text", required)
      .addColumn("base_branch", "text", required)
      .addColumn("record_json", "text", required)
      .addColumn("updated_at", "bigint", required)
      .addPrimaryKeyConstraint("pulls_key", ["repo", "pull"]),
    ofPull("links")
      .addColumn("kind", "text", required)
      .addColumn("to_repo", "text", required)
      .addColumn("to_pull", "bigint", required)
      .addPrimaryKeyConstraint("links_key", ["repo", "pull", "kind", "to_repo", "to_pull"]),
    db.schema.createIndex("links_by_target").on("links").columns(["to_repo", "to_pull"]),
    ofPull("stakes")
      .addColumn("location", "text", required)
      .addPrimaryKeyConstraint("stakes_key", ["repo", "pull", "location"]),
    ofPull("history")
      .addColumn("kind", "text", required)
      .addColumn("key", "text", required)
      .addColumn("json", "text", required)
      .addPrimaryKeyConstraint("history_key", ["repo", "pull", "kind", "key"]),
    ofPull("locks")
      .addColumn("location", "text", (column) => column.primaryKey())
      .addColumn("root_name", "text", required)
      .addColumn("state", "text", required)
      .addColumn("changed_at", "bigint", required),
    ofPull("secrets")
      .addColumn("name", "text", required)
      .addColumn("sealed", isSqlite ? "blob" : "bytea", required)
      .addPrimaryKeyConstraint("secrets_key", ["repo", "pull", "name"]),
    db.schema
      .createTable("workers")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("home", "text", required)
      .addColumn("seen_at", "bigint", required),
    db.schema
      .createTable("notes")
      .addColumn("name", "text", (column) => column.primaryKey())
      .addColumn("value", "text", required)
      .addColumn("updated_at", "bigint", required),
  ];
  for (const statement of statements) await statement.execute();
}
