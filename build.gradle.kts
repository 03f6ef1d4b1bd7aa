plugins {
  id("tensorscope.formatting")
}

val cargoManifest = providers.fileContents(layout.projectDirectory.file("Cargo.toml")).asText.get()
val cargoVersion = Regex("""(?m)^version = "(.+)"""").find(cargoManifest)!!.groupValues[1]

allprojects {
  group = "io.tensorscope"
  version = cargoVersion
}
