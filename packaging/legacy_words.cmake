# cmake -DSOURCES="FILE;..." -DOUTPUT=FILE.c -P legacy_words.cmake
# Writes the table of import/text/legacy_words.h: each run of non-ASCII characters in the sources, and the
# punctuation below, in its GBK and Windows-1252 bytes.
string(ASCII 194 160 32 194 173 32 227 128 128 text) # no-break space, soft hyphen, full-width space
string(APPEND text " ‘ ’ “ ” – — … 。
    ！ ＂ ＃ ＄ ％ ＆ ＇ （ ） ＊ ＋ ， － ． ／ ０ １ ２ ３ ４ ５ ６ ７ ８ ９ ： ； ＜ ＝ ＞ ？ ＠
    Ａ Ｂ Ｃ Ｄ Ｅ Ｆ Ｇ Ｈ Ｉ Ｊ Ｋ Ｌ Ｍ Ｎ Ｏ Ｐ Ｑ Ｒ Ｓ Ｔ Ｕ Ｖ Ｗ Ｘ Ｙ Ｚ ［ ＼ ］ ＾ ＿ ｀
    ａ ｂ ｃ ｄ ｅ ｆ ｇ ｈ ｉ ｊ ｋ ｌ ｍ ｎ ｏ ｐ ｑ ｒ ｓ ｔ ｕ ｖ ｗ ｘ ｙ ｚ ｛ ｜ ｝ ～ ")
foreach(source ${SOURCES})
    file(READ ${source} content)
    string(APPEND text "${content}")
endforeach()
string(REGEX MATCHALL "[^\t\r\n -~]+" words "${text}")
list(JOIN words "\n" words)
file(WRITE ${OUTPUT}.utf8 "${words}\n")

foreach(charset GBK CP1252)
    # -c drops what the character set lacks. Converting back gives the UTF-8 of what is left.
    execute_process(COMMAND iconv -c -f UTF-8 -t ${charset} ${OUTPUT}.utf8 OUTPUT_FILE ${OUTPUT}.bytes)
    execute_process(COMMAND iconv -f ${charset} -t UTF-8 ${OUTPUT}.bytes OUTPUT_VARIABLE kept)
    if(NOT kept)
        message(FATAL_ERROR "iconv cannot convert to ${charset}; on RHEL or Fedora, install glibc-gconv-extra")
    endif()
    file(READ ${OUTPUT}.bytes digits HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${digits})
    string(REPLACE "\\x0a" ";" spellings ${escaped})
    string(REGEX MATCHALL "[^\n]+" kept "${kept}")
    foreach(bytes ${spellings})
        list(POP_FRONT kept word)
        list(APPEND rows "{\"${bytes}\", \"${word}\"},\n")
    endforeach()
endforeach()
file(REMOVE ${OUTPUT}.utf8 ${OUTPUT}.bytes)

list(REMOVE_DUPLICATES rows)
list(SORT rows)
list(LENGTH rows count)
file(WRITE ${OUTPUT} "#include \"import/text/legacy_words.h\"\n"
     "const struct nml_legacy_word nml_legacy_words[] = {\n" ${rows} "};\n"
     "const size_t nml_legacy_word_count = ${count};\n")
