<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.pugmark</groupId>
    <artifactId>pugmark</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>pugmark-linux</artifactId>
  <description>Counts and records through perf_event_open</description>

  <properties>
    <api.skip>false</api.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-core</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>2.22.4</version>
    </dependency>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-testkit</artifactId>
    </dependency>
  </dependencies>
</project>
