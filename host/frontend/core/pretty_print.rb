# `pp`, which breaks what does not fit on a line.
#
# Loaded for: pp pp.rb
module Core
  # Text and groups, with places at which a line may be broken. If a group does not fit, all its own places break.
  class Layout
    # A part is a String, a Layout, or a place: a Symbol whose name is what stands there if the line goes on.
    fields indent: :int, parts: :any, width: :int
    attr_reader :width

    def self.of(indent, *parts)
      parts.flatten!
      Prim.new(Layout, indent, parts, parts.sum { |part| Prim.is_a?(part, Layout) ? part.width : part.size })
    end

    def self.list(opening, items, closing)
      of(1, opening, items.each_with_index.map { |item, index| index == 0 ? item : [",", :" ", item] }, closing)
    end

    def self.record(opening, pairs)
      members = pairs.map { |name, value| [",", :" ", "#{name}=", of(1, :"", describe(value))] }
      members.first&.shift
      of(1, opening, members, ">")
    end

    def self.entry(key, value)
      of(0, Prim.is_a?(key, Symbol) ? "#{key.__label}:" : [describe(key), " =>"], of(1, :" ", describe(value)))
    end

    def self.describe(object)
      Core.outside_subset("`pretty_print`") if Prim.defines?(:pretty_print)
      case object
      when Array then nested(object, "[...]") { list("[", object.map { |element| describe(element) }, "]") }
      when Hash then nested(object, "{...}") { list("{", object.to_a.map { |key, value| entry(key, value) }, "}") }
      when Struct then nested(object, "#<struct #{object.class.name}:...>") { record("#<struct #{object.class.name}", object.to_h) }
      when Range then [object.begin || !object.end ? describe(object.begin) : "", :"", object.exclude_end? ? "..." : "..", :"", object.end || !object.begin ? describe(object.end) : ""]
      when String then object.lines.size > 1 ? of(0, object.lines.flat_map { |line| [" +", :" ", line.inspect] }.drop(2)) : object.inspect
      else object.__layout
      end
    end

    def self.nested(object, placeholder, &block) = Core.unless_cyclic(object, :pp, placeholder, &block)

    # The width up to its first place, or up to its end and `after` beyond it.
    def lead(after) = @parts.reverse_each.inject(after) { |rest, part| Layout.lead_of(part, rest) }
    def self.lead_of(part, rest) = Prim.is_a?(part, Layout) ? part.lead(rest) : Prim.is_a?(part, Symbol) ? 0 : part.size + rest

    # Adds to the last of `lines`. What follows the group, up to the next place, is `after` wide and must fit too.
    def write(lines, outer_indent, after, limit)
      fits = lines.last.size + @width + after <= limit
      following = @parts.reverse.each_with_object([after]) { |part, widths| widths << (fits ? 0 : Layout.lead_of(part, widths.last)) }
      @parts.each_with_index do |part, index|
        if Prim.is_a?(part, Layout) then part.write(lines, outer_indent + @indent, following[-index - 2], limit)
        elsif Prim.is_a?(part, Symbol) && !fits then lines << " " * (outer_indent + @indent)
        else lines.last << part.to_s
        end
      end
      lines
    end
  end

  def self.pretty(object, width = 79) = "#{Layout.of(0, Layout.describe(object)).write([buffer(0)], 0, 0, width).join("\n")}\n"
end

module Kernel
  # An object with an `inspect` of its own is one piece of text.
  def __layout
    text = Core.inspected(self)
    opening = __address_text.chop
    return Core::Layout.list("Set[", to_a.map { |element| Core::Layout.describe(element) }, "]") if text.start_with?("Set[")
    return Core::Layout.record(["#<data", *self.class.name].join(" "), to_h) if text.start_with?("#<data ")
    return text unless text.start_with?("#{opening} @")

    Core::Layout.nested(self, "#{opening} ...>") { Core::Layout.record(opening, __variables.sort_by(&:first)) }
  end

  module_function

  def pp(*objects)
    objects.each { |object| $stdout.write(Core.pretty(object)) }
    objects.__pack
  end
end
