<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- Only a list of jars: Maven copies them and Java runs the broker from the copy. -->
  <modelVersion>4.0.0</modelVersion>
  <groupId>agent-reach</groupId>
  <artifactId>kafka-broker</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>4.3.1</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
