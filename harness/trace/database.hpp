#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/model/error.hpp"

namespace muster::tracing {

/// Reads an SQLite file whose tables and columns may be missing. Throws UsageError.
class Database {
 public:
  class Rows {
   public:
    bool next() {
      const int status = statement_ ? sqlite3_step(statement_.get()) : SQLITE_DONE;
      if (status != SQLITE_ROW && status != SQLITE_DONE) throw UsageError(sqlite3_errstr(status));
      return status == SQLITE_ROW;
    }

    bool has(int column) const { return type_of(column) != SQLITE_NULL; }

    /// 0 for NULL.
    std::int64_t number(int column) const {
      if (has(column) && type_of(column) != SQLITE_INTEGER) {
        throw UsageError(std::string(sqlite3_column_name(statement_.get(), column)) +
                         " holds something other than whole numbers");
      }
      return sqlite3_column_int64(statement_.get(), column);
    }

    std::string text(int column) const {
      const unsigned char* bytes = sqlite3_column_text(statement_.get(), column);
      return bytes == nullptr ? "" : reinterpret_cast<const char*>(bytes);
    }

   private:
    friend class Database;
    int type_of(int column) const { return sqlite3_column_type(statement_.get(), column); }
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
  };

  explicit Database(const std::filesystem::path& file) {
    sqlite3* handle = nullptr;
    // An absolute path cannot be taken for a URI.
    const int status = sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &handle,
                                       SQLITE_OPEN_READONLY, nullptr);
    handle_.reset(handle);
    if (status != SQLITE_OK) throw UsageError(sqlite3_errstr(status));
  }

  bool has_table(const std::string& table) const {
    return query("select 1 from sqlite_master where type = 'table' and name = '" + table + "'")
        .next();
  }

  /// No rows if the table is missing. A column whose name ends in '?' may be missing, and is NULL.
  Rows select(const std::string& table, const std::vector<std::string>& columns) const {
    if (!has_table(table)) return {};
    std::string list;
    for (std::string column : columns) {
      if (column.ends_with('?')) {
        column.pop_back();
        if (!has_column(table, column)) column = "NULL";
      }
      list += (list.empty() ? "" : ", ") + column;
    }
    return query("select " + list + " from " + table);
  }

 private:
  bool has_column(const std::string& table, const std::string& column) const {
    return query("select 1 from pragma_table_info('" + table + "') where name = '" + column + "'")
        .next();
  }

  Rows query(const std::string& sql) const {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
      throw UsageError(sqlite3_errmsg(handle_.get()));
    Rows rows;
    rows.statement_.reset(statement);
    return rows;
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

}  // namespace muster::tracing
