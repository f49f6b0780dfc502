<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.pugmark</groupId>
    <artifactId>pugmark</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>pugmark-testkit</artifactId>
  <description>What the tests of all modules share: the corpus, oracles and compilers. Not shipped.</description>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
    </dependency>
  </dependencies>
</project>
