<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.pugmark</groupId>
    <artifactId>pugmark</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>pugmark-dist</artifactId>
  <description>The steps of the build: jars, training, man pages and completions. Not shipped.</description>

  <dependencies>
    <dependency>
      <groupId>dev.pugmark</groupId>
      <artifactId>pugmark-cli</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The launcher runs these jars: the AOT cache takes no class folders. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/lib</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
