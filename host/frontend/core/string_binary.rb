# String: text that is not UTF-8. Only a program for which `Prim.raw_bytes?` holds can make any, and only it pays for
# these checks.
class String
  # In a file with another encoding only plain text is sure to mean the same.
  def __refuse_foreign
    Core.outside_subset("text that is not plain ASCII, with an `encoding` comment that is not UTF-8,")
  end

  # Whether each byte is a character by decree.
  intrinsic def __bytewise? = Prim.is_a?(@ascii, Symbol)
  intrinsic def __binary? = Prim.same?(@ascii, Core::BINARY)
  intrinsic def __kind = @ascii

  # Whether the same bytes mean different text in the two.
  def __clashes?(other)
    return !other.__kind && !ascii_only? if __binary?

    other.__binary? && !@ascii && !ascii_only?
  end

  # Brings `ascii` up to date before bytes of `other` are added.
  intrinsic def __admit(other)
    @ascii = __kind_with(other) if other.__binary? ? !__binary? : @ascii && !other.__ascii?
  end

  # What `ascii` is for this String followed by `other`.
  def __kind_with(other)
    return @ascii && other.__ascii? && @ascii unless __binary? || other.__binary?
    return @ascii if other.ascii_only?
    return other.__kind if ascii_only?

    Core.outside_subset("joining a binary String to UTF-8 text")
  end

  # A String to search this one for.
  intrinsic def __pattern(given) = Prim.raw_bytes? ? __whole_pattern(Core.string(given)) : Core.string(given)

  # A search by bytes could find a broken pattern within a character.
  def __whole_pattern(pattern)
    return pattern if Prim.same?(pattern.__kind, true) || pattern.ascii_only? || ascii_only?
    return pattern if __binary? ? pattern.__binary? : !pattern.__binary? && pattern.__valid?

    Core.outside_subset("searching for a String that is broken or in another encoding")
  end

  def __valid? = __bytewise? || Host.is_utf8(@bytes, @size)

  def __binary_copy
    return Prim.new(String, @size, __share.__bytes, false, Core::BINARY) if Prim.raw_bytes?

    ascii_only? ? __share : Core.outside_subset("a binary String in this program")
  end

  def __binary_if_ascii = ascii_only? ? __binary_copy : self

  # For the methods in which CRuby may raise an error for bytes that are not UTF-8.
  def __refuse_broken(method)
    Core.outside_subset("String##{method} of text that is not valid UTF-8") unless __ascii? || __valid?
  end
end
