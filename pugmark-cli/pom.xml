<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.pugmark</groupId>
    <artifactId>pugmark</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>pugmark-cli</artifactId>
  <description>The pugmark command: flags and printing</description>

  <properties>
    <test.forks>2</test.forks>
    <test.options>-XX:TieredStopAtLevel=1</test.options>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-linux</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-export</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-sql</artifactId>
    </dependency>
    <dependency>
      <groupId>org.duckdb</groupId>
      <artifactId>duckdb_jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.jline</groupId>
      <artifactId>jline-terminal-ffm</artifactId>
      <version>4.6.0</version>
    </dependency>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- pugmark-e2e runs the command as these tests do. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <skip>false</skip>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
