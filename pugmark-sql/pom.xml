<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.pugmark</groupId>
    <artifactId>pugmark</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>pugmark-sql</artifactId>
  <description>Recordings as tables; queries and Parquet files with DuckDB</description>

  <dependencies>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-core</artifactId>
    </dependency>
    <!-- For the counted branches and the data symbols, which disassemble nothing. -->
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-analysis</artifactId>
      <exclusions>
        <exclusion>
          <groupId>io.github.icedland.iced</groupId>
          <artifactId>iced-x86</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- Only dev.pugmark.sql.duckdb needs it, and Spark does without. -->
    <dependency>
      <groupId>org.duckdb</groupId>
      <artifactId>duckdb_jdbc</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-testkit</artifactId>
    </dependency>
  </dependencies>
</project>
