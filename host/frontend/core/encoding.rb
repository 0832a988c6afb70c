# Encoding. A String is UTF-8, binary or US-ASCII, and any other encoding is refused by name.
#
# Loaded for: Encoding encoding force_encoding encode encode! valid_encoding? b scrub scrub! append_as_bytes
class EncodingError < StandardError; end

class Encoding
  # `kind` is what a String in it has in its field `ascii`.
  fields name: :any, kind: :any

  UTF_8 = Prim.new(Encoding, "UTF-8")
  US_ASCII = Prim.new(Encoding, "US-ASCII", :us_ascii)
  BINARY = Prim.new(Encoding, "ASCII-8BIT", :binary)
  ASCII = US_ASCII
  ASCII_8BIT = BINARY

  class << self
    unsupported %i[new allocate]

    def default_external = UTF_8
    def default_internal = nil

    def default_external=(given)
      Core.outside_subset("a default encoding of #{given}") unless given.nil? || find(given).equal?(UTF_8)
    end

    def find(given)
      return given if Prim.is_a?(given, Encoding)

      case Core.string(given).upcase
      when "UTF-8" then UTF_8
      when "US-ASCII", "ASCII" then US_ASCII
      when "ASCII-8BIT", "BINARY" then BINARY
      else Core.outside_subset("the encoding #{given}")
      end
    end
  end

  def __kind = @kind
  def name = @name
  def inspect = "#<Encoding:#{equal?(BINARY) ? "BINARY (#{@name})" : @name}>"
  def ascii_compatible? = true
  def dummy? = false
  alias to_s name
end

class String
  def b = __binary_copy
  def valid_encoding? = Prim.same?(@ascii, Core::US_ASCII) ? ascii_only? : __valid?

  # The library does not track which of its own results CRuby would call US-ASCII.
  def encoding
    return __binary? ? Encoding::BINARY : Encoding::US_ASCII if __bytewise?

    __refuse_foreign if Prim.foreign_encoding?
    literal = Host.literal_text(@bytes, @size)
    return Encoding::UTF_8 if !ascii_only? || (literal && Prim.same?(literal.__bytes, @bytes))

    Core.outside_subset("String#encoding of ASCII text that is not a literal")
  end

  def force_encoding(given)
    Core.frozen(self) if @frozen
    encoding = Encoding.find(given)
    Core.outside_subset("US-ASCII text that is not ASCII") if encoding.equal?(Encoding::US_ASCII) && !ascii_only?
    @ascii = encoding.__kind
    self
  end

  # Only what changes no byte.
  def encode(to = Encoding::UTF_8, from = nil, **options)
    encoding = Encoding.find(to)
    stays_utf8 = encoding.equal?(Encoding::UTF_8) && (from ? Encoding.find(from).equal?(encoding) : !__bytewise?) && __valid?
    unless (ascii_only? || stays_utf8) && options.except(:invalid, :undef, :replace).empty?
      Core.outside_subset("String#encode that converts text")
    end
    encoding.__kind && !Prim.raw_bytes? ? dup : dup.force_encoding(encoding)
  end

  def encode!(...) = replace(encode(...))

  def scrub(replacement = nil)
    return __share if valid_encoding?

    text = Core.buffer(@size)
    position = 0
    while position < @size
      part = __part(position, position + __width(position))
      part = __broken_start(position) unless part.__valid?
      position += part.bytesize
      part = Core.string(replacement || (block_given? ? yield(part) : "\u{fffd}")) unless part.__valid?
      part.__valid? ? text << part : raise(ArgumentError, "replacement must be valid byte sequence")
    end
    text
  end

  # The most bytes from a position on that a character could start with, or else one.
  def __broken_start(position)
    parts = [3, 2].map { |size| byteslice(position, size) }
    parts.find { |part| (part + Core.buffer(2).__append_byte(0x80) * 2).__width(0) > part.bytesize } || byteslice(position, 1)
  end

  def scrub!(replacement = nil, &block) = valid_encoding? ? self : replace(scrub(replacement, &block))

  def append_as_bytes(*parts)
    Core.frozen(self) if @frozen
    bytes = parts.flat_map do |part|
      next part.bytes if Prim.is_a?(part, String)

      Prim.is_a?(part, Integer) ? part & 255 : raise(TypeError, "wrong argument type #{part.class} (expected String or Integer)")
    end
    bytes.each { |byte| __append_byte(byte) }
    self
  end
end

class Symbol
  def encoding = @name.ascii_only? ? Encoding::US_ASCII : Encoding::UTF_8
end
