package io.tensorscope.api

import java.lang.reflect.Constructor
import java.lang.reflect.Executable
import java.lang.reflect.Field
import java.lang.reflect.Member
import java.lang.reflect.Method
import java.lang.reflect.Modifier
import java.lang.reflect.TypeVariable
import kotlin.reflect.KFunction
import kotlin.reflect.KParameter
import kotlin.reflect.full.extensionReceiverParameter
import kotlin.reflect.full.valueParameters
import kotlin.reflect.jvm.kotlinFunction

private const val SHOWN_MODIFIERS = Modifier.PROTECTED or Modifier.ABSTRACT or Modifier.STATIC or Modifier.FINAL

private val Class<*>.kotlinKind: Int? get() = getAnnotation(Metadata::class.java)?.kind

internal val Class<*>.isKotlinClass: Boolean get() = kotlinKind == 1

/** One file, or the facade of several. Reflection fails on a private function in those: make it internal. */
internal val Class<*>.isKotlinFile: Boolean get() = kotlinKind == 2 || kotlinKind == 4

/** Null for Java's members, and for the accessors of Kotlin's properties. */
internal val Executable.inKotlin: KFunction<*>?
  get() = when {
    declaringClass.kotlinKind == null -> null
    this is Method -> kotlinFunction
    else -> (this as Constructor<*>).kotlinFunction
  }

/** A type's modifiers, kind and type parameters. */
internal fun declaration(type: Class<*>): String {
  val kind = when {
    type.isKotlinFile -> return "Kotlin file"
    type.isEnum -> return "enum"
    type.isRecord -> "record"
    type.isInterface -> "interface"
    else -> words(modifiers(type.modifiers), "class")
  }
  return words("sealed".takeIf { type.isSealed }, kind, typeParameters(type.typeParameters))
}

/** A member as its own language declares it. */
internal fun signature(member: Member): String = when (member) {
  is Executable -> words(member.inKotlin?.let { kotlinSignature(it, member) } ?: javaSignature(member), throws(member))
  is Field if member.isEnumConstant -> member.name
  else -> words(modifiers(member.modifiers), (member as Field).genericType.typeName, member.name)
}

private fun javaSignature(member: Executable): String {
  val parameters = member.genericParameterTypes.joinToString { it.typeName }
  return words(
    modifiers(member.modifiers),
    typeParameters(member.typeParameters),
    if (member is Method) "${member.genericReturnType.typeName} ${member.name}" else "constructor",
  ) + "(${if (member.isVarArgs) parameters.removeSuffix("[]") + "..." else parameters})"
}

private fun kotlinSignature(function: KFunction<*>, member: Executable): String {
  val parameters = function.valueParameters.joinToString(prefix = "(", postfix = ")", transform = ::kotlinParameter)
  if (member !is Method) return "constructor$parameters"
  val typeParameters = function.typeParameters.map { "${it.name} : ${it.upperBounds.joinToString(" & ")}" }
  return words(
    "@JvmName(\"${member.name}\")".takeIf { member.name != function.name },
    modifiers(member.modifiers and Modifier.STATIC.inv()).takeUnless { member.declaringClass.isKotlinFile },
    "suspend".takeIf { function.isSuspend },
    "infix".takeIf { function.isInfix },
    "operator".takeIf { function.isOperator },
    "fun",
    angled(typeParameters.map { it.removeSuffix(" : kotlin.Any?") }),
    function.extensionReceiverParameter?.let { "${it.type}." }.orEmpty() + "${function.name}$parameters:",
    function.returnType.toString(),
  )
}

private fun kotlinParameter(parameter: KParameter) = words(
  "vararg".takeIf { parameter.isVararg },
  "${parameter.name}: ${parameter.type}",
  "= ...".takeIf { parameter.isOptional },
)

private fun typeParameters(variables: Array<out TypeVariable<*>>) = angled(
  variables.map { variable ->
    val bounds = variable.bounds.joinToString(" & ") { it.typeName }
    if (bounds == "java.lang.Object") variable.name else "${variable.name} extends $bounds"
  },
)

private fun throws(member: Executable) =
  member.genericExceptionTypes.map { it.typeName }.sorted().ifEmpty { null }?.joinToString(prefix = "throws ")

private fun modifiers(bits: Int) = Modifier.toString(bits and SHOWN_MODIFIERS)

private fun angled(items: List<String>) = items.ifEmpty { null }?.joinToString(prefix = "<", postfix = ">")

private fun words(vararg words: String?) = words.filterNot { it.isNullOrEmpty() }.joinToString(" ")
