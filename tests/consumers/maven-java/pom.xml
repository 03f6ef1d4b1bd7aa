<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>consumer</groupId>
  <artifactId>consumer</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <tensorscope.platform/>
  </properties>

  <repositories>
    <repository>
      <id>tensorscope</id>
      <url>${tensorscope.repository}</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>io.tensorscope</groupId>
      <artifactId>tensorscope</artifactId>
      <version>${tensorscope.version}</version>
      <classifier>${tensorscope.platform}</classifier>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.6.4</version>
        <configuration>
          <executable>${java.home}/bin/java</executable>
          <commandlineArgs>--enable-native-access=ALL-UNNAMED -cp %classpath consumer.Main</commandlineArgs>
          <outputFile>${project.build.directory}/output.txt</outputFile>
        </configuration>
      </plugin>

      <!-- The fat jar, with no transformer and no filter. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
        <configuration>
          <archive>
            <manifestEntries>
              <Main-Class>consumer.Main</Main-Class>
              <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.1</version>
      </plugin>
    </plugins>
  </build>
</project>
