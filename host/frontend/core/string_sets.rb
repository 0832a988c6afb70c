# String: the methods that take sets of characters.
class String
  def count(set, *more)
    chosen = Core.byte_set(set, more)
    # A character counts once, by its first byte.
    0x80.upto(0xbf) { |byte| Prim.set_byte(chosen, byte, 0) } unless __ascii?
    total = 0
    each_byte { |byte| total = Prim.plus(total, Prim.byte(chosen, byte)) }
    total
  end

  def delete(set, *more)
    chosen = Core.byte_set(set, more)
    __map_bytes { |byte| Prim.or(byte, Prim.minus(0, Prim.byte(chosen, byte))) }
  end

  def squeeze(set = nil, *more)
    chosen = set && Core.byte_set(set, more)
    return __squeeze_characters(chosen) unless __ascii?

    previous = -1
    __map_bytes do |byte|
      Prim.eq(byte, previous) && (Prim.nil?(chosen) || Prim.eq(Prim.byte(chosen, byte), 1)) ? -1 : previous = byte
    end
  end

  def __squeeze_characters(chosen)
    runs = chars.chunk_while { |a, b| a == b && (Prim.nil?(chosen) || Prim.eq(Prim.byte(chosen, a.getbyte(0)), 1)) }
    runs.map(&:first).join
  end

  def tr(from, to)
    return delete(from) if Core.string(to).empty?

    targets = Core.listed_bytes(to, 0)
    return __replace_all(Core.byte_set(from, []), targets.last) if Core.negated?(Core.string(from))

    # The bits to flip in each byte.
    changes = Prim.new_bytes(256)
    Core.listed_bytes(from, 0).each_with_index do |byte, i|
      Prim.set_byte(changes, byte, byte ^ (targets[i] || targets.last))
    end
    __map_bytes { |byte| Prim.xor(byte, Prim.byte(changes, byte)) }
  end

  def __replace_all(chosen, target)
    __map_bytes { |byte| Prim.eq(Prim.byte(chosen, byte), 0) ? byte : Core.continuation?(byte) ? -1 : target }
  end

  def delete!(...) = __update(delete(...))
  def squeeze!(...) = __update(squeeze(...))
  def tr!(from, to) = __update(tr(from, to))
end

module Core
  class << self
    # A row of 256 bytes, with 1 for those that sets such as "a-z" and "^aeiou" have in common. The sets are ASCII,
    # so a negated one holds every byte of every other character.
    def byte_set(set, more)
      negated = negated?(string(set))
      chosen = Prim.new_bytes(256)
      listed_bytes(set, negated ? 1 : 0).each { |byte| Prim.set_byte(chosen, byte, 1) }
      256.times { |byte| Prim.set_byte(chosen, byte, 1 - Prim.byte(chosen, byte)) } if negated
      return chosen if more.empty?

      others = byte_set(more.first, more.drop(1))
      256.times { |byte| Prim.set_byte(chosen, byte, Prim.byte(chosen, byte) & Prim.byte(others, byte)) }
      chosen
    end

    def negated?(set) = set.bytesize > 1 && set.getbyte(0) == CARET

    # The bytes that a set lists, from its byte `position` on.
    def listed_bytes(set, position)
      outside_subset("a set of characters that is not ASCII") unless set.__ascii?
      listed = []
      while position < set.bytesize
        position += 1 if set.getbyte(position) == BACKSLASH && escapable?(set.getbyte(position + 1))
        first = last = set.getbyte(position)
        last = set.getbyte(position += 2) if set.getbyte(position + 1) == MINUS && position + 2 < set.bytesize
        raise ArgumentError, "invalid range \"#{first.chr}-#{last.chr}\" in string transliteration" if first > last

        first.upto(last) { |byte| listed << byte }
        position += 1
      end
      listed
    end

    def escapable?(byte) = byte == MINUS || byte == CARET || byte == BACKSLASH
  end
end
