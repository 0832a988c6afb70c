# String: the methods that take sets of characters, such as "a-z" and "^aeiou". Where everything is ASCII they look
# bytes up in a table. Otherwise they go character by character.
class String
  def count(set, *more)
    set = __set(set, more)
    return chars.count(&Core.character_test(set, more)) unless __all_ascii?(set, more)

    chosen = Core.byte_table(set, more)
    total = 0
    each_byte { |byte| total = Prim.plus(total, Prim.byte(chosen, byte)) }
    total
  end

  def delete(set, *more)
    set = __set(set, more)
    return chars.reject(&Core.character_test(set, more)).join unless __all_ascii?(set, more)

    chosen = Core.byte_table(set, more)
    __map_bytes { |byte| Prim.or(byte, Prim.minus(0, Prim.byte(chosen, byte))) }
  end

  def squeeze(given = Prim.undefined, *more)
    set = __set(given, more) unless Prim.undefined?(given)
    return __squeeze_characters(set && Core.character_test(set, more)) unless __all_ascii?(set || "", more)

    chosen = set && Core.byte_table(set, more)
    previous = -1
    __map_bytes do |byte|
      Prim.eq(byte, previous) && (Prim.nil?(chosen) || Prim.eq(Prim.byte(chosen, byte), 1)) ? -1 : previous = byte
    end
  end

  def __squeeze_characters(test) = chars.chunk_while { |a, b| a == b && (!test || test.call(a)) }.map(&:first).join

  def tr(from, to)
    from = __pattern(from)
    to = __pattern(to)
    return delete(from) if to.empty?

    targets = Core.listed_codes(to, 0)
    return __tr_characters(from, targets) unless __all_ascii?(from, [to])

    if Core.negated?(from)
      chosen = Core.byte_table(from, [])
      return __map_bytes { |byte| Prim.eq(Prim.byte(chosen, byte), 1) ? targets.last : byte }
    end
    flipped_bits = Prim.new_bytes(256)
    Core.listed_codes(from, 0).each_with_index do |byte, i|
      Prim.set_byte(flipped_bits, byte, byte ^ (targets[i] || targets.last))
    end
    __map_bytes { |byte| Prim.xor(byte, Prim.byte(flipped_bits, byte)) }
  end

  def __tr_characters(from, targets)
    test = Core.character_test(from, [])
    own_targets = Core.negated?(from) ? {} : Core.listed_codes(from, 0).zip(targets).to_h
    each_char.with_object(Core.buffer(@size)) do |character, result|
      result << (test.call(character) ? own_targets[character.ord] || targets.last : character)
    end
  end

  def tr_s(from, to)
    from = __pattern(from)
    to = __pattern(to)
    test = Core.character_test(from, [])
    chars.chunk { |character| test.call(character) }.map { |chosen, run| chosen ? run.join.tr(from, to).squeeze : run.join }.join
  end

  def __all_ascii?(set, more) = __ascii? && set.__ascii? && (more.empty? || more.all?(&:__ascii?))

  # Converts the sets after the first in place, and gives the first.
  intrinsic def __set(first, more)
    more.map! { |other| __pattern(other) } unless more.empty?
    __pattern(first)
  end

  def delete!(...) = __update(delete(...))
  def squeeze!(...) = __update(squeeze(...))

  # A character that is replaced by itself counts as a change.
  def tr!(from, to) = __update(tr(set = __pattern(from), to)) || (self if count(set) > 0)
  def tr_s!(from, to) = __update(tr_s(set = __pattern(from), to)) || (self if count(set) > 0)
end

module Core
  class << self
    # A row of 256 bytes, with 1 for those that are in all of the sets.
    def byte_table(set, more)
      chosen = Prim.new_bytes(256)
      listed_codes(set, negated?(set) ? 1 : 0).each { |byte| Prim.set_byte(chosen, byte, 1) }
      256.times { |byte| Prim.set_byte(chosen, byte, 1 - Prim.byte(chosen, byte)) } if negated?(set)
      return chosen if more.empty?

      others = byte_table(more.first, more.drop(1))
      256.times { |byte| Prim.set_byte(chosen, byte, Prim.byte(chosen, byte) & Prim.byte(others, byte)) }
      chosen
    end

    # A Proc that tells whether a character is in all of the sets.
    def character_test(set, more)
      negated = negated?(set)
      listed = listed_codes(set, negated ? 1 : 0).__as_keys
      others = character_test(more.first, more.drop(1)) unless more.empty?
      proc { |character| listed.key?(character.ord) != negated && (!others || others.call(character)) }
    end

    def negated?(set) = set.bytesize > 1 && set.getbyte(0) == CARET

    # The code points that a set lists, from its character `position` on.
    def listed_codes(set, position)
      codes = set.__ascii? ? set.bytes : set.codepoints
      listed = []
      while position < codes.size
        position += 1 if codes[position] == BACKSLASH && escapable?(codes[position + 1])
        first = last = codes[position]
        last = codes[position += 2] if codes[position + 1] == MINUS && position + 2 < codes.size
        if first > last
          range = first < 128 ? %( "#{first.chr}-#{last.chr}") : ""
          raise ArgumentError, "invalid range#{range} in string transliteration"
        end

        first.upto(last) { |code| listed << code }
        position += 1
      end
      listed
    end

    def escapable?(code) = code == MINUS || code == CARET || code == BACKSLASH
  end
end
