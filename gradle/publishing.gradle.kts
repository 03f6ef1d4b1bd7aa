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

/** The checkout's origin if that is on the web, without any user name or token. */
fun originUrl(): String? {
  if (!rootProject.file(".git").exists()) return null
  val git = providers.exec {
    commandLine("git", "-C", rootDir, "config", "remote.origin.url")
    isIgnoreExitValue = true
  }
  val origin = Regex("https://(?:[^/]*@)?(.+)").matchEntire(git.standardOutput.asText.get().trim())
  return origin?.let { "https://${it.groupValues[1]}" }
}

val sourceUrl = providers.gradleProperty("source.url").orNull ?: originUrl()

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
          distribution = "repo"
        }
      }
      if (sourceUrl != null) {
        url = sourceUrl.removeSuffix(".git")
        scm {
          url = sourceUrl.removeSuffix(".git")
          connection = "scm:git:$sourceUrl"
        }
      }
    }
  }
  // A repository inside the checkout, to copy to a server, and for the consumer tests.
  repositories.maven {
    name = "staging"
    url = uri(rootProject.layout.buildDirectory.dir("repository"))
  }
}
