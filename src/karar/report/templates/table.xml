{# A Word table. python-docx has no calls for rules, repeated headers or unbroken rows. #}
<w:tbl xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:tblPr>
  <w:tblW w:w="{{ widths|sum }}" w:type="dxa"/>
  <w:tblBorders><w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/></w:tblBorders>
  <w:tblLayout w:type="fixed"/>
  <w:tblCellMar><w:left w:w="{{ pad }}" w:type="dxa"/><w:right w:w="{{ pad }}" w:type="dxa"/></w:tblCellMar>
</w:tblPr>
<w:tblGrid>{% for width in widths %}<w:gridCol w:w="{{ width }}"/>{% endfor %}</w:tblGrid>
{% for row in rows %}
<w:tr>
  <w:trPr><w:cantSplit/>{% if row.heads %}<w:tblHeader/>{% endif %}</w:trPr>
  {% for cell in row.cells %}
  <w:tc>
    <w:tcPr>
      <w:tcW w:w="{{ cell.width }}" w:type="dxa"/>
      {% if cell.span > 1 %}<w:gridSpan w:val="{{ cell.span }}"/>{% endif %}
      {% if cell.ruled %}<w:tcBorders><w:bottom w:val="single" w:sz="4"/></w:tcBorders>{% endif %}
      {% if cell.shade %}<w:shd w:val="clear" w:fill="{{ cell.shade[1:] }}"/>{% endif %}
      {% if row.heads %}<w:vAlign w:val="bottom"/>{% endif %}
    </w:tcPr>
    <w:p>
      <w:pPr>
        <w:pStyle w:val="TableText"/>
        {% if row.with_next %}<w:keepNext/>{% endif %}
        {% if cell.indent %}<w:ind w:left="{{ cell.indent }}"/>{% endif %}
        <w:jc w:val="{{ cell.align }}"/>
      </w:pPr>
      {% for text, raised in cell.runs %}
      <w:r>
        <w:rPr>{% if cell.bold %}<w:b/>{% endif %}{% if raised %}<w:vertAlign w:val="superscript"/>{% endif %}</w:rPr>
        <w:t xml:space="preserve">{{ text }}</w:t>
      </w:r>
      {% endfor %}
    </w:p>
  </w:tc>
  {% endfor %}
</w:tr>
{% endfor %}
</w:tbl>
