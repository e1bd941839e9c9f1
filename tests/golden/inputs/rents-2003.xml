<?xml version="1.0"?>
<?mso-application progid="Excel.Sheet"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
<Worksheet ss:Name="Rents"><Table>
<Row><Cell><Data ss:Type="String">Plot</Data></Cell><Cell><Data ss:Type="String">Rent</Data></Cell></Row>
<Row><Cell><Data ss:Type="Number">1</Data></Cell><Cell><Data ss:Type="Number">50.5</Data></Cell></Row>
</Table></Worksheet></Workbook>
