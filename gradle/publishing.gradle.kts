// Publishes a module under its archive name, with sources and Javadoc.

apply(plugin = "maven-publish")

configure<JavaPluginExtension> {
  withSourcesJar()
  withJavadocJar()
}

tasks.withType<Javadoc>().configureEach {
  exclude("**/internal/**")
  with(options as StandardJavadocDocletOptions) {
    encoding = "UTF-8"
    addBooleanOption("Xdoclint:all,-missing", true)
    addBooleanOption("Werror", true)
    // Excluded sources are still needed to resolve the names that the documented ones use.
    val sources = project.the<SourceSetContainer>()["main"].java.srcDirs
    addPathOption("-source-path", File.pathSeparator).value = sources.toList()
  }
}

tasks.named<Jar>("jar") {
  from(rootProject.file("LICENSE")) { into("META-INF") }
  manifest.attributes("Implementation-Version" to project.version)
}

configure<PublishingExtension> {
  publications.create<MavenPublication>("maven") {
    from(components["java"])
    artifactId = project.the<BasePluginExtension>().archivesName.get()
    pom {
      name = artifactId
      description = project.description
      licenses {
        license {
          name = "Apache-2.0"
          url = "https://www.apache.org/licenses/LICENSE-2.0"
        }
      }
    }
  }
  // A repository inside the checkout, for the consumer tests.
  repositories.maven {
    name = "staging"
    url = uri(rootProject.layout.buildDirectory.dir("repository"))
  }
}
