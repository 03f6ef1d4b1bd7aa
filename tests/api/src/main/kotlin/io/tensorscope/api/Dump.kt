package io.tensorscope.api

import java.lang.reflect.Executable
import java.lang.reflect.Field
import java.lang.reflect.Member
import java.lang.reflect.Modifier
import kotlin.reflect.KVisibility

private val obviousPackage = Regex("""(?<![\w.])(java\.lang|io\.tensorscope|kotlin(\.collections)?)\.(?=[A-Z])""")

/** The public API of [classes]: each type's name, and under it one line for each thing that users can rely on. */
fun dump(classes: List<Class<*>>): String = classes
  .filter { it.isApi && (!it.isKotlinFile || members(it).isNotEmpty()) }
  .sortedBy { it.name }
  .joinToString("\n") { type ->
    val lines = listOf(declaration(type)) + supertypes(type) + members(type)
    lines.joinToString("", prefix = "${type.name}\n") { "  ${it.replace(obviousPackage, "")}\n" }
  }

private fun supertypes(type: Class<*>): List<String> = withHiddenAncestors(type)
  .flatMap { it.parents.zip(listOfNotNull(it.genericSuperclass) + it.genericInterfaces) }
  .filter { (parent, _) -> parent.isApi && parent != Any::class.java }
  .map { (parent, generic) ->
    val verb = if (parent.isInterface && !type.isInterface) "implements" else "extends"
    "$verb ${generic.typeName}"
  }
  .distinct()
  .sorted()

private fun members(type: Class<*>): List<String> = withHiddenAncestors(type)
  .flatMap<Class<*>, Member> { it.declaredFields.toList() + it.declaredMethods }
  .plus(type.declaredConstructors)
  .filter { it.isApi }
  .sortedWith(compareBy({ it !is Field }, { it.name != type.name }, { it.name }, ::signature))
  .map(::signature)
  .distinct()

/** What a type inherits from an ancestor that has no entry of its own is listed as the type's. */
private fun withHiddenAncestors(type: Class<*>): List<Class<*>> =
  listOf(type) + type.parents.filterNot { it.isApi }.flatMap(::withHiddenAncestors)

private val Class<*>.parents: List<Class<*>> get() = listOfNotNull(superclass) + interfaces

private val Class<*>.isApi: Boolean
  get() = isVisible(modifiers) &&
    canonicalName != null &&
    !isSynthetic &&
    "internal" !in packageName.split('.') &&
    declaringClass?.isApi != false &&
    !(isKotlinClass && kotlin.visibility == KVisibility.INTERNAL)

private val Member.isApi: Boolean
  get() {
    if (!isVisible(modifiers) || (isSynthetic && '$' in name)) return false
    val function = (this as? Executable)?.inKotlin
    // A function with a reified type is synthetic.
    return (!isSynthetic || function?.isInline == true) && function?.visibility != KVisibility.INTERNAL
  }

private fun isVisible(modifiers: Int) = Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers)
