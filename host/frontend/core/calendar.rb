# Time: dates and times of day. Local time is UTC.
#
# Loaded for: Time
module Core
  # The Gregorian calendar, by the number of days since 1 January 1970, which `__day` gives.
  module Calendar
    MONTHS = "January February March April May June July August September October November December"
    WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday"
    # Each letter of `strftime` that stands for several others, followed by those.
    SHORTHANDS = "c%a %b %e %H:%M:%S %Y|D%m/%d/%y|x%m/%d/%y|F%Y-%m-%d|T%H:%M:%S|X%H:%M:%S|R%H:%M|r%I:%M:%S %p|v%e-%^b-%Y"

    # A year that starts in March has its leap day last, and months of 153 days for each five.
    def self.day_of(year, month, day)
      year, month = (year * 12 + month - 3).divmod(12)
      year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469
    end

    def self.month_named(name) = MONTHS.split.index { |month| month[0, 3].casecmp?(name) }&.succ

    def year
      guess = 1971 + __day * 400 / 146_097
      guess -= 1 while Calendar.day_of(guess, 1, 1) > __day
      guess
    end

    def month = year.then { |this| 12.downto(1).find { |number| Calendar.day_of(this, number, 1) <= __day } }
    def day = __day - Calendar.day_of(year, month, 0)
    def yday = __day - Calendar.day_of(year, 1, 0)
    def wday = (__day + 4) % 7
    alias mon month
    alias mday day

    def sunday? = wday == 0
    def monday? = wday == 1
    def tuesday? = wday == 2
    def wednesday? = wday == 3
    def thursday? = wday == 4
    def friday? = wday == 5
    def saturday? = wday == 6

    def strftime(template)
      rest = Core.string(template).chars
      text = Core.buffer(32)
      while (character = rest.shift)
        next text << character unless character == "%"

        flags = rest.shift(rest.index { |sign| !"-0^_:".include?(sign) } || 0).join
        width = rest.shift(rest.index { |sign| !Core.digit?(sign.ord) } || 0).join
        field = __field(rest.shift || "", flags, (width.to_i unless width.empty?))
        text << (flags.include?("^") ? field.upcase : field)
      end
      text
    end

    def __field(letter, flags, width)
      return nsec.to_s.rjust(9, "0").ljust(width || 0, "0")[0, width || (letter == "L" ? 3 : 9)] if letter == "L" || letter == "N"
      return __offset_text(flags) if letter == "z" && !width && ["", ":"].include?(flags)

      value, usual_width, padding = __value(letter) unless flags.include?(":")
      Core.outside_subset("`%#{flags}#{width}#{letter}` in strftime") if !value || (Prim.int?(value) && value < 0)
      return value.to_s if flags.include?("-")

      padding = { "0" => "0", "_" => " " }[flags.delete("^0_")[-1]] || padding || (usual_width ? "0" : " ")
      value.to_s.rjust(width || usual_width || 0, padding)
    end

    # What a letter stands for. A number comes with its width, and its padding if that is not zeros.
    def __value(letter)
      case letter
      when "Y" then [year, 4]
      when "C" then [year / 100, 2]
      when "y" then [year % 100, 2]
      when "m" then [month, 2]
      when "d", "e" then [day, 2, (" " if letter == "e")]
      when "j" then [yday, 3]
      when "H", "k" then [hour, 2, (" " if letter == "k")]
      when "I", "l" then [(hour - 1) % 12 + 1, 2, (" " if letter == "l")]
      when "M" then [min, 2]
      when "S" then [sec, 2]
      when "s" then [((__day * 24 + hour) * 60 + min) * 60 + sec - utc_offset, 1]
      when "u" then [(wday - 1) % 7 + 1, 1]
      when "w" then [wday, 1]
      when "U" then [(yday + 6 - wday) / 7, 2]
      when "W" then [(yday + 6 - (wday - 1) % 7) / 7, 2]
      when "B" then MONTHS.split[month - 1]
      when "b", "h" then MONTHS.split[month - 1][0, 3]
      when "A" then WEEKDAYS.split[wday]
      when "a" then WEEKDAYS.split[wday][0, 3]
      when "p" then hour < 12 ? "AM" : "PM"
      when "P" then hour < 12 ? "am" : "pm"
      when "Z" then zone || ""
      when "n" then "\n"
      when "t" then "\t"
      when "%" then "%"
      else SHORTHANDS.split("|").find { |entry| entry[0] == letter }&.then { |entry| strftime(entry[1..]) }
      end
    end

    def __offset_text(colon) = format("%s%02d#{colon}%02d", utc_offset < 0 ? "-" : "+", *(utc_offset.abs / 60).divmod(60))
  end
end

class Time
  include Core::Calendar

  class << self
    def at(seconds) = Prim.is_a?(seconds, Time) ? seconds + 0 : Prim.new(self, Core.nanoseconds(seconds), :local)
    def utc(*fields) = local(*fields).utc
    alias gm utc

    def local(year, *fields)
      Core.outside_subset("Time.local with more than six arguments") if fields.size > 5
      Prim.new(self).__set(Core.parse_integer(year, nil), *fields)
    end
    alias mktime local
  end

  def __set(year, month = nil, day = nil, hour = nil, minute = nil, second = nil, zone = nil)
    Core.outside_subset("Time.new with a whole date in a String") if Prim.is_a?(year, String) && !month
    month = Core::Calendar.month_named(month) || month if Prim.is_a?(month, String)
    number = ->(given) { Prim.is_a?(given, String) ? Integer(given, 10) : Core.whole(given) }
    field = lambda do |name, given, range|
      value = given.nil? ? range.begin : number.call(given)
      range.cover?(value) ? value : raise(ArgumentError, "#{name} out of range")
    end
    days = Core::Calendar.day_of(number.call(year), field.call("mon", month, 1..12), field.call("mday", day, 1..31))
    minutes = (days * 24 + field.call("argument", hour, 0..24)) * 60 + field.call("min", minute, 0..59)
    @zone = zone ? Core.time_zone(zone) : :local
    @nanoseconds = Core.nanoseconds(minutes * 60 + field.call("sec", second, 0..60) - utc_offset)
    @nanoseconds += Core.nanoseconds(second % 1) if Core.real?(second)
    self
  end

  # The clock starts at a fixed moment, so its date would look right and be wrong.
  def __local_seconds = @zone ? to_i + utc_offset : Core.outside_subset("the date or the time of day of `Time.now`")

  def __day = __local_seconds / 86_400
  def hour = __local_seconds / 3600 % 24
  def min = __local_seconds / 60 % 60
  def sec = __local_seconds % 60
  def utc_offset = Prim.int?(@zone) ? @zone : 0
  def zone = ("UTC".dup unless Prim.int?(@zone))
  def utc? = @zone == :utc
  def dst? = false
  def utc = tap { @zone &&= :utc }
  def localtime(zone = nil) = tap { @zone &&= zone ? Core.time_zone(zone) : :local }
  def getutc = dup.utc
  def getlocal(zone = nil) = dup.localtime(zone)
  def to_a = [sec, min, hour, day, month, year, wday, yday, dst?, zone]
  def to_s = strftime("%F %T #{utc? ? "UTC" : "%z"}")
  def ctime = strftime("%c")
  def iso8601(digits = 0) = strftime("%FT%T#{".%#{Core.int(digits)}N" if digits > 0}#{utc? ? "Z" : "%:z"}")
  alias gmt_offset utc_offset
  alias gmtoff utc_offset
  alias gmt? utc?
  alias isdst dst?
  alias gmtime utc
  alias getgm getutc
  alias asctime ctime
  alias xmlschema iso8601

  # CRuby would show the exact value of a Float, and only nanoseconds are kept here.
  def inspect = nsec == 0 ? to_s : Core.outside_subset("`inspect` of a Time with a fraction of a second")
end

module Core
  def self.time_zone(given)
    return given.abs < 86_400 ? given : raise(ArgumentError, "argument out of range") if Prim.int?(given)
    return :utc if given == "UTC" || given == "Z"

    outside_subset("the time zone #{given.inspect}") unless Prim.is_a?(given, String) && given.tr("0-9+", "0000000000-") == "-00:00"
    time_zone((given[1, 2].to_i * 60 + given[4, 2].to_i) * (given[0] == "-" ? -60 : 60))
  end
end
